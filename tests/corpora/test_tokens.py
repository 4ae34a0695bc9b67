import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentlab.pipeline.portable.text.tokens import any_script_tokens, treebank_leaves


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("It ISN’T bad!", "it is n't bad !"),
        ("Cafe\u0301 Straße", "café straße"),
        ("Очень хорошо.", "очень хорошо ."),
        ("यह फ़िल्म अच्छी है", "यह फ़िल्म अच्छी है"),
        ("فيلم جيد؟", "فيلم جيد ؟"),
        ("정말 좋아요", "정말 좋아요"),
        ("很好iPhone15です", "很 好 iphone15 で す"),
        ("ดีมาก", "ดี ม า ก"),
        ("ok👍🏽👨‍👩‍👧🇫🇷", "ok 👍🏽 👨‍👩‍👧 🇫🇷"),
        ("\ufeff \u200b\x00", ""),
    ],
)
def test_every_script_and_emoji_is_kept(text, tokens):
    assert any_script_tokens(text) == tokens.split()


@given(st.text(st.characters(categories=["Ll", "Lo", "Nd", "P", "So"], exclude_characters="’"), max_size=12))
def test_no_visible_character_is_lost(text):

    assert "".join(any_script_tokens(text)) == unicodedata.normalize("NFC", text.lower())


def test_new_text_is_spelt_as_the_treebanks_leaves_are():
    leaves = "mr. lee 's `` low-key '' film -lrb- 1\\/2 -rrb- ca n't cost 3.5 ..."
    assert treebank_leaves("Mr. Lee's \"low-key\" film (1/2) can't cost 3.5...") == leaves.split()
