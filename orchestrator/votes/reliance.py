"""How far to rely on answers when the model knows nothing that the crowd has not taught it.

Free estimates of each worker's error rates fail there: a crowd that misses half the true items and a model that
expects half as many bear each other out. So the crowd is taken to be one of a small family, from careless and
uneven to careful and alike, and each worker one of a few types within it. Careless crowds mostly overlook things,
as the recorded ones do. Variational EM averages over crowds, types, labels and each item's difficulty.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp, ndtr, softmax

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.difficulty import normal_points

STEPS = 10
BASE_RATE_SPREAD = 1.0  # how far all the model's log-odds may be out together

# In probits: a worker is right with chance Phi(skill + lean) on a "no", and Phi(skill - lean) on a "yes".
SKILLS = (0.3, 0.5, 0.7, 0.9, 1.1, 1.35, 1.6, 1.9, 2.3, 2.7)
USUAL_SKILL, SKILL_SPREAD = 1.3, 0.6
LEANS = np.linspace(-0.6, 1.2, 10)
LEAN_SPREAD = 0.3
CARELESS_SKILL, CAREFUL_SKILL = 1.1, 2.3
# These describe a careless crowd. A careful one has only a trace of each.
USUAL_LEAN = 0.85
UNEVENNESS = 0.8  # the spread of its workers' own leans
SHARED_ERROR = 0.35  # the item's part in the noise
SPAMMERS = {0.03: 0.03, 0.5: 0.07, 0.9: 0.03}  # their share, by their chance of saying "yes" to anything
TRACE = 0.12
LEAST_SLIP = 0.003

_DIFFICULTIES, _SHARES = normal_points(5)


def _family() -> tuple[Floats, Floats, Floats]:
    """The log-prior of each crowd; of each type within it; and P(yes) by crowd, type, and label and difficulty."""
    skill, lean = (axis.reshape(-1, 1) for axis in np.meshgrid(SKILLS, LEANS))
    careless = np.interp(skill, [CARELESS_SKILL, CAREFUL_SKILL], [1, TRACE])
    oddness = ((skill - USUAL_SKILL) / SKILL_SPREAD) ** 2 + ((lean - USUAL_LEAN * careless) / LEAN_SPREAD) ** 2
    own = np.linspace(-2, 2, 7)
    leans, shared = lean + UNEVENNESS * careless * own, SHARED_ERROR * careless[..., None, None]
    middle = np.stack([-skill - leans, skill - leans], axis=-1)[..., None]
    honest = ndtr((middle + np.sqrt(shared) * _DIFFICULTIES) / np.sqrt(1 - shared)).reshape(*leans.shape, -1)
    habits = np.broadcast_to(np.array(list(SPAMMERS))[:, None], (len(skill), len(SPAMMERS), honest.shape[2]))
    spam = careless * list(SPAMMERS.values())
    types = np.hstack([softmax(-(own**2) / 2) * (1 - spam.sum(axis=1, keepdims=True)), spam])
    return -oddness[:, 0] / 2, np.log(types), np.hstack([honest.clip(LEAST_SLIP, 1 - LEAST_SLIP), habits])


_CROWD_PRIOR, _TYPE_PRIOR, _YES = _family()


class Reliance:
    """The fitted crowd, given what the model says of each item. It has the face of `Trust`."""

    weight = 1.0

    def __init__(self, annotations: Annotations, odds: Floats) -> None:
        activity = np.bincount(annotations.worker) / len(annotations.worker)
        cells = annotations.item, 2 * annotations.worker + annotations.label
        said = csr_array((np.ones(len(annotations.item)), cells), shape=(annotations.items, 2 * len(activity)))
        fits, shift = np.zeros((len(activity), *_TYPE_PRIOR.shape)), 0.0
        for _ in range(STEPS):
            yes = _says_yes(fits)
            likelihood = said @ _either_answer(yes).reshape(said.shape[1], -1)
            likelihood = likelihood.reshape(annotations.items, 2, -1) + np.log(_SHARES)
            belief = softmax(likelihood + np.outer(odds + shift, [0, 1])[..., None], axis=(1, 2))
            shift += _base_rate_step(expit(odds + shift), belief[:, 1].sum(), shift)
            counts = (said.T @ belief.reshape(annotations.items, -1)).reshape(len(activity), 2, -1)
            fits = np.tensordot(counts, _either_answer(_YES), axes=([1, 2], [2, 3]))
        self.evidence: Floats = np.diff(logsumexp(likelihood, axis=2))[:, 0]
        self._difficulty = softmax(likelihood, axis=2)
        self._right = np.abs((activity @ yes).reshape(2, -1) - [[1], [0]])

    def next_right(self) -> tuple[Floats, Floats]:
        return (self._difficulty * self._right).sum(axis=2), self._right @ _SHARES


def _says_yes(fits: Floats) -> Floats:
    """Each worker's P(yes) by label and difficulty, from how well each crowd and type fits that worker's answers."""
    joint = fits + _TYPE_PRIOR
    total = logsumexp(joint, axis=2, keepdims=True)
    crowd = softmax(_CROWD_PRIOR[:, None] + total.sum(axis=0))
    return np.asarray(np.tensordot(crowd * np.exp(joint - total), _YES, axes=2))


def _either_answer(yes: Floats) -> Floats:
    return np.asarray(np.log(np.stack([1 - yes, yes], axis=-2)))


def _base_rate_step(chance: Floats, believed: float, shift: float) -> float:
    """A Newton step toward the shift at which the model expects as many true items as there seem to be."""
    pull = BASE_RATE_SPREAD**-2
    return float((believed - chance.sum() - pull * shift) / (chance @ (1 - chance) + pull))
