"""What the workflow needs to know of the paper that an experiment follows."""

from typing import Any, ClassVar

from attrveil.core.calls import Call


class Paper:
    """Its parts are named rather than imported.

    A job thus loads only the part that it runs, and only that part's code counts in its key.
    """

    # The function that writes the paper's part of a report, as `module:name`. It takes the results
    # of the paper's experiments, the published figures and the folder, and returns a Chapter.
    chapter: ClassVar[str]
    figures: ClassVar[tuple[str, ...]] = ()  # those of its chapter that Snakemake's report shows

    def recipe(self, shared: dict[str, Any], method: str, main: bool) -> Call:
        """Makes the Recipe that a method is handed. `shared` holds the fields that all have.

        `main` says that this is the method's first setting in config.
        """
        return Call(code="attrveil.methods.recipe:Recipe", arguments=shared)

    def protocol(self) -> Call:
        """Makes the Protocol by which the releases are judged."""
        raise NotImplementedError

    def analysis(self, method: str, main: bool) -> Call | None:
        """Makes the function that analyses a method's encoder, if the paper has one for it."""
        return None
