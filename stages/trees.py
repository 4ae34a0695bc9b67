"""Make the trees that the grid's arms ask for, training the parser if any asks for parsed ones."""

from sentlab.pipeline.storage import write_json
from sentlab.pipeline.studies.preparing.preparation import write_trees
from sentlab.stages.context import Context, checked_design, run_as_a_module


def main(context: Context) -> None:
    wanted = checked_design(context).trees()
    write_trees(wanted, context.data, context.workspace.sources)
    (context.data.root / "trees").mkdir(exist_ok=True)
    write_json(context.data.root / "trees" / "made.json", {"trees": wanted})


if __name__ == "__main__":
    run_as_a_module(main)
