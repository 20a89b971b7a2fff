"""The entry point."""

from adda import Feature, Section, hookimpl
from adda_search.tool import Search

_FOR_HOLDERS = """\
To optimise, call Search rather than choosing designs yourself or writing an optimiser: it needs far fewer
evaluations, and it uses every one that is already on the record. Give it all that your task allows in one call.
To try to beat the best design, set explore true."""


@hookimpl
def adda_features() -> list[Feature]:
    return [
        Feature(
            "search",
            purpose="The Search tool, which is the optimiser.",
            tools=(Search,),
            sections=(Section("search", _FOR_HOLDERS, to=Search.to),),
        )
    ]
