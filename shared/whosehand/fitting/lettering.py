"""Synthetic pages set in fonts: as print, or redrawn with an unsteady pen as handwriting in scripts that we lack."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from skimage.morphology import skeletonize

from whosehand.errors import UnusableInput
from whosehand.synthetic.prose import endless_words

Grey = NDArray[np.uint8]

_SIZE = 1400, 1000
_ARABIC = "اااااللللممننييووههببررتتععددسسفقككححجشصطخذزةةثضغأ"
_TELUGU = [letter + sign for letter in "కగచజటడతదనపబమయరలవశసహ" for sign in ("", "", "ా", "ి", "ు", "ె", "ం", "్త", "్ర")]
_DEVANAGARI = [letter + sign for letter in "कखगचजटतदनपबमयरलवशसह" for sign in ("", "", "ा", "ि", "ी", "ु", "े", "ो")]
_GREEK, _CYRILLIC = "αααεεηιιοοωυττσννρκπμλδγχθφβξςςάέίό", "оооееааииннттссрвлкмдпуяыьгзбчйхжшюц"


@dataclass(frozen=True)
class Script:
    """The letters that words are drawn from (none for English words), and the file names of fonts that have them."""

    letters: list[str]
    printing_fonts: tuple[str, ...]
    writing_fonts: tuple[str, ...] = ()


_ARABIC_FONTS = "Amiri-Regular*", "Harmattan-R*", "Nafees*", "NotoNaskhArabic-R*", "NotoSansArabic-R*", "KacstPen*"
_TELUGU_FONTS = "Mandali-R*", "Gidugu*", "NTR*", "mallanna*", "suranna*"
_HEBREW_FONTS = "NotoSerifHebrew-R*", "NotoRashiHebrew-R*", "NotoSansHebrew-R*"
SCRIPTS = {
    "roman": Script([], ("LiberationS*", "C059*", "P052*", "URWBook*", "URWGothic*", "EBGaramond*", "cmun[rt][mi].*")),
    "typewriter": Script([], ("GNUTypewriter*", "NimbusMonoPS-[RB]*", "LiberationMono-R*", "cmuntt*", "cmunvt*")),
    "blackletter": Script([], ("Blankenburg*", "Gamaliel*", "*GoticoAntiqua*", "*Hybrid*", "Jessen*", "Hamlet*")),
    "engraved": Script([], ("TypoScript*", "DancingScript-R*", "lobster*", "Z003*")),
    "informal": Script([], (), ("dkg.ttf", "Breip.ttf", "Kristi*", "Z003*", "URWGothic-Book.*", "cmunti*")),
    "arabic": Script(list(_ARABIC), _ARABIC_FONTS, (*_ARABIC_FONTS, "NotoNastaliqUrdu-R*", "KacstFarsi*")),
    "greek": Script(list(_GREEK), ("LiberationSerif*", "EBGaramond12-[RI]*"), ("LiberationSans-R*", "cmunti*")),
    "cyrillic": Script(list(_CYRILLIC), ("LiberationS*",), ("LiberationSerif-Italic*", "cmunti*")),
    "telugu": Script(_TELUGU, _TELUGU_FONTS, _TELUGU_FONTS),
    "devanagari": Script(_DEVANAGARI, ("NotoSerifDevanagari-R*",), ("NotoSansDevanagari-R*",)),
    "hebrew": Script(list("אבגדהוזחטיכלמנסעפצקרשתםןיוה"), _HEBREW_FONTS, _HEBREW_FONTS),
    "chinese": Script([chr(code) for code in range(0x4E00, 0x6000, 7)], ("ukai*",), ("ukai*", "kiloji.ttf")),
}


def printed_page(script: str, fonts: Path, rng: np.random.Generator) -> Grey:
    """A page of print in one of `SCRIPTS`, from crisp to over-inked or as blurred as a carbon copy."""
    font = _font(SCRIPTS[script].printing_fonts, fonts, rng.uniform(34, 52), rng)
    shake = rng.uniform(0, 1.2) * (script == "typewriter")
    ink: cv2.typing.MatLike = _set_text(SCRIPTS[script], font, rng, shake=shake) / 255
    wear = rng.uniform(0, 1)
    ink = cv2.GaussianBlur(ink, (0, 0), 0.5 + 1.5 * wear * rng.random())
    ink = ink * (1 + wear * (0.25 * smooth_noise(ink.shape, 25, rng) + 0.25 * smooth_noise(ink.shape, 2, rng)))
    ink = np.clip((ink - rng.uniform(0, 0.3)) * rng.uniform(1.3, 3), 0, 1)
    return (245 * (1 - rng.uniform(0.6, 0.95) * ink)).astype(np.uint8)


def written_page(script: str, fonts: Path, writer: int, rng: np.random.Generator) -> Grey:
    """A page whose letters follow the spines of a font, bent at random. `writer` fixes the font, shape and pen."""
    habits = np.random.default_rng(writer)
    font = _font(SCRIPTS[script].writing_fonts, fonts, 60, habits)
    spines = skeletonize(_set_text(SCRIPTS[script], font, rng) > 100).astype(np.uint8) * np.uint8(255)
    y, x = np.indices(spines.shape, np.float32)
    unsteady, slant, stretch = habits.uniform(0.7, 1.4), habits.normal(0, 0.2), np.exp(habits.normal(-0.1, 0.2))
    across, down = (
        unsteady * sum(size * smooth_noise(spines.shape, reach, rng) for size, reach in ((0.7, 7), (2, 20), (4, 70)))
        for _ in range(2)
    )
    places = np.array([stretch * x + slant * (y - y.mean()) + across, y + down], np.float32)
    bent = cv2.remap(cv2.dilate(spines, np.ones((2, 2), np.uint8)), places[0], places[1], cv2.INTER_LINEAR)
    width = habits.uniform(0.7, 2.2)
    ink = cv2.GaussianBlur(bent / 255, (0, 0), width, sigmaY=width * np.exp(habits.normal(0, 0.2)))
    ink = np.clip(2.5 * width * ink * (1 + 0.2 * smooth_noise(ink.shape, 12, rng)) - 0.3, 0, 1)
    return (245 * (1 - rng.uniform(0.55, 0.95) * ink)).astype(np.uint8)


def _font(patterns: tuple[str, ...], fonts: Path, size: float, rng: np.random.Generator) -> ImageFont.FreeTypeFont:
    pattern = patterns[rng.integers(len(patterns))]
    files = sorted(path for path in fonts.rglob(pattern) if path.suffix in (".ttf", ".otf", ".ttc"))
    if not files:
        raise UnusableInput(f"There is no font {pattern} in {fonts}. docs/fitting.md lists the fonts to install.")
    return ImageFont.truetype(files[rng.integers(len(files))], size)


def _set_text(script: Script, font: ImageFont.FreeTypeFont, rng: np.random.Generator, shake: float = 0) -> Grey:
    """Lines of random words, white on black. `shake` moves each letter by about that many pixels."""
    sheet, words = Image.new("L", _SIZE), endless_words(rng)
    draw, capitals = ImageDraw.Draw(sheet), rng.random() < 0.2
    for top in np.arange(20, _SIZE[1] - 2 * font.size, font.size * rng.choice([1.1, 1.25, 1.5, 2])):
        if script.letters:
            line = " ".join("".join(rng.choice(script.letters, rng.integers(2, 7))) for _ in range(16))
        else:
            line = " ".join(f"{rng.integers(2000)}," if rng.random() < 0.05 else word for word in islice(words, 16))
        line = line.upper() if capitals else line
        if shake:
            for place, letter in enumerate(line):
                at = 30 + font.getlength(line[:place]) + shake * rng.normal(), top + shake * rng.normal()
                draw.text(at, letter, fill=int(rng.integers(170, 256)), font=font)
        else:
            draw.text((30, top), line, fill=255, font=font)
    return np.asarray(sheet)


def smooth_noise(shape: tuple[int, ...], reach: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """Smooth noise with a standard deviation near 1, which changes over about `reach` pixels."""
    coarse = rng.standard_normal([int(side / reach) + 2 for side in shape], np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)
