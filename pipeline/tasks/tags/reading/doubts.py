"""Why a tagged row may be left out or misread, and what to do about it."""

from ....messages import option
from ....user_files.formats.labelling_tools import ONE_SPAN_JUDGED

NO_WORD, UNKNOWN_UNIT = "having no word", "having spans that may count UTF-16 units or characters"
OTHER_TAGS, RESPELT_TAGS, TAGS_IN_MISC = "other tags", "respelt tags", "tags in misc"
SPLIT_WORD, UTF_16_OFFSETS, EMPTY_TOKEN = "split word", "UTF-16", "empty token"

CURES = {
    ONE_SPAN_JUDGED: "They say nothing of their other words; label whole texts with ner.correct or ner.manual.",
    UNKNOWN_UNIT: "The two differ after an emoji; give some of these spans their `text`, which settles it.",
}


def doubts() -> dict[str, tuple[str, str]]:
    return {
        OTHER_TAGS: (
            "it has tags that mark spans, but another column is read",
            f"To read it, give its number as {option('label')}.",
        ),
        SPLIT_WORD: (
            "a span starts or ends inside what the model reads as one word",
            "That word was split for scoring, so the score may be a little higher than `predict` would earn.",
        ),
        RESPELT_TAGS: ("its tags are read as spans", "A model's answers have the second spelling."),
        TAGS_IN_MISC: ("the spans there are read as the tags", f"For parts of speech, give {option('label', 'upos')}."),
        UTF_16_OFFSETS: (
            "spans are read in UTF-16 units, in which an emoji counts twice",
            "A model's answers count it once.",
        ),
        EMPTY_TOKEN: ("an empty token is dropped, with its tag", "The rest of the sentence is used."),
    }
