"""Say what went into a bundle, and how to run it."""

from shlex import quote

from sentlab.api.bundling import Bundle
from sentlab.pipeline.bundling.checking import FEWEST_ROWS, LEAST_AGREEMENT
from sentlab.pipeline.bundling.folder import BUNDLE, CARD
from sentlab.pipeline.user_folders.manifest import recorded


def print_bundle(made: Bundle) -> None:
    size = sum((made.folder / name).stat().st_size for name in recorded(made.folder, BUNDLE))
    print(f"Wrote {made.folder} ({size / 1e6:.1f} MB).")
    print(f"With float weights, it answered {made.match.texts} texts as the model does.")
    if cost := made.cost:
        agreement = f"{cost.agreement:.1%} of answers stayed the same"
        print(f"With 8-bit weights, on {cost.rows:,} {cost.source}, {agreement}, and {cost.change}.")
        if made.is_eight_bit:
            print("So its encoder has those, at a quarter of the size. --float keeps the exact ones.")
        else:
            print(f"They need {LEAST_AGREEMENT:.0%} and a fall of under half a point, so it keeps the float ones.")
    elif made.could_be_smaller:
        print(f"To try a far smaller encoder, give --check a file of {FEWEST_ROWS} or more new, labelled rows.")
    print(
        f"\n{made.folder / CARD} is its model card. Next, on any machine:\n"
        f"  cd {quote(str(made.folder))} && pip install -r requirements.txt\n"
        f"  python predict.py < {'rows.jsonl' if made.inputs else 'texts.txt'}\n"
        "  python serve.py"
    )
