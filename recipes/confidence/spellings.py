"""How the words of each corpus are typed. The Arabic transcriptions are model-labelled."""

LANGUAGES = {
    "Arabic": "ar",
    "Mandarin": "cmn-latn-pinyin",
    "Mandarin syllables": "cmn-latn-pinyin",
    "Serbian": "sr",
}
_ARABIC = {
    **{"zero": "sˤˈifr", "one": "wˈaːħid", "two": "iθnˈaːn", "three": "θalˈaːθa"},
    **{"four": "ʔˈarbaʕa", "five": "xˈamsa", "six": "sˈitta", "seven": "sˈabʕa"},
    **{"eight": "θamˈaːnija", "nine": "tˈisʕa", "right": "jamˈiːn", "left": "jasˈaːr"},
    **{"up": "ʔˈaʕlaː", "down": "ʔˈasfal", "forward": "ʔamˈaːm", "backward": "xˈalf"},
    **{"yes": "nˈaʕam", "no": "lˈaː", "start": "ˈibdaʔ", "stop": "tawˈaqqaf"},
    **{"enable": "tafʕˈiːl", "disable": "taʕtˤˈiːl", "ok": "muwˈaːfiq", "cancel": "ʔilɣˈaːʔ"},
    **{"open": "fˈatħ", "close": "ʔiɣlˈaːq", "zoom in": "takbˈiːr", "zoom out": "tasˤɣˈiːr"},
    **{"previous": "assˈaːbiq", "next": "attˈaːliː", "send": "ʔirsˈaːl", "receive": "istiqbˈaːl"},
    **{"move": "taħrˈiːk", "rotate": "tadwˈiːr", "record": "tasdʒˈiːl", "enter": "ʔidxˈaːl"},
    **{"digit": "rˈaqam", "direction": "ittidʒˈaːh", "options": "xajaːrˈaːt", "undo": "tarˈaːdʒuʕ"},
}
MANDARIN = {
    **{"00": "shu4 zi4", "01": "yu3 yin1", "02": "yu3 yan2", "03": "shi2 bie2"},
    **{"04": "zhong1 guo2", "05": "zong3 gong1", "06": "bei3 jing1", "08": "shang4 hai3"},
    **{"09": "shang1 hang2", "10": "fu4 dan4", "11": "fan4 dian4"},
}
_SERBIAN = {"iskljuci": "isključi", "ukljuci": "uključi"}


def spell(corpus: str, label: str) -> str:
    if corpus == "Arabic":
        return f"/{_ARABIC[label]}/"  # with no vowel marks, eSpeak NG would misread its own script
    return (_SERBIAN | MANDARIN).get(label, label)
