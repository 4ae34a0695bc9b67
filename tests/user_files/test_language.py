import pytest

from sentlab.pipeline.user_files.language import is_english

ENGLISH = ["Where is my card?", "lol no way", "The café was closed", "refund", "I can't log in 😩"]
OTHERS = {
    "German": ["Wo ist meine Karte?", "Das war nicht gut", "die Lieferung kam spät", "Hat die App ein Problem?"],
    "Spanish": ["¿Dónde está mi tarjeta?", "no me gusta la película", "el pedido llegó tarde"],
    "Finnish": ["Missä korttini on?", "Elokuva oli huono", "Toimitus myöhästyi"],
    "Chinese": ["电影很棒", "我的 iPhone 坏了"],
    "Russian": ["Где моя карта?", "Фильм плохой"],
}


def test_informal_english_is_english():
    assert is_english(ENGLISH)


@pytest.mark.parametrize("language", OTHERS)
def test_another_language_is_not(language):
    assert not is_english(OTHERS[language])


def test_a_quarter_in_another_language_needs_the_multilingual_encoder_and_a_stray_row_does_not():
    assert not is_english(ENGLISH * 2 + OTHERS["German"])
    assert is_english(ENGLISH * 10 + OTHERS["Chinese"])
