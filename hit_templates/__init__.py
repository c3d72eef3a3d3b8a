"""The pages that workers see, as Jinja templates."""
