"""CrowdGather: collect the entities of a kind by asking people for lists. Start at `engine.py`.

Each of these imports only from those before it:

- `spelling`, `domain`, `queries`, `glances`, `responses`: what can be asked, and what comes back.
- `resolution/`: responses become an `EntitySet`.
- `richness/`: the entity set gives a `RichnessEstimate`.
- `adaptive/` and `published/`: what to ask next, by our strategy and by the paper's.
- `summary`, `engine`: the figures for `status`, and one round.
"""
