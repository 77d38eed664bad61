"""Hard pictures, codes drawn as text, broken files, and the helper's confinement."""

import io
import itertools
import math
import os
import struct
import subprocess
import sys
import unicodedata
import zlib

import pytest
import segno
from codes import LOGIN, OTHER_LOGIN, encoded, picture, texts
from harness import FIXTURES, ROOT, Tmux, copy_client, helper_program, preloadable
from PIL import Image, ImageDraw, ImageFilter

STYLES = ["UTF8", "UTF8i", "ANSI", "ANSI256", "ANSIUTF8", "ANSIUTF8i", "ANSI256UTF8", "ASCII", "ASCIIi"]
STORE = "https://play.example.org/store/apps/details?id=org.tiqr.authenticator"


def modules(text, border=4):
    """Rows with 1 for ink."""
    return [list(row) for row in segno.make_qr(text).matrix_iter(border=border)]


def code_image(text, scale, border=4):
    rows = modules(text, border)
    image = Image.frombytes("L", (len(rows), len(rows)), bytes(0 if ink else 255 for row in rows for ink in row))
    return image.resize((scale * len(rows),) * 2, Image.Resampling.NEAREST)


def with_seams(image, line_height, gap, colour):
    """As a terminal with line spacing shows it."""
    tops = range(0, image.height, line_height)
    spaced = Image.new("L", (image.width + 80, len(tops) * (line_height + gap) + 80), colour)
    for number, top in enumerate(tops):
        line = image.crop((0, top, image.width, min(top + line_height, image.height)))
        spaced.paste(line, (40, 40 + number * (line_height + gap)))
    return spaced


def sheet(links, columns):
    image = Image.new("L", (110 * columns, 110 * math.ceil(len(links) / columns)), "white")
    for number, link in enumerate(links):
        image.paste(code_image(link, 2), (110 * (number % columns), 110 * (number // columns)))
    return image


def braille(dots):
    return chr(0x2800 + sum(dot << bit for dot, bit in zip(dots, [0, 3, 1, 4, 2, 5, 6, 7], strict=True)))


def sextant(dots):
    numbers = "".join(str(number) for number, dot in enumerate(dots, 1) if dot)
    blocks = {"": " ", "135": "▌", "246": "▐", "123456": "█"}
    return blocks.get(numbers) or unicodedata.lookup(f"BLOCK SEXTANT-{numbers}")


def drawing(text, character, height, inverted, border):
    """In characters of two modules by `height`."""
    rows = modules(text, border)

    def dot(x, y):
        return int(max(x, y) < len(rows) and rows[y][x] != inverted)

    def cell(left, top):
        return character([dot(left + x, top + y) for y in range(height) for x in range(2)])

    lines = ["".join(cell(left, top) for left in range(0, len(rows), 2)) for top in range(0, len(rows), height)]
    return "\n".join(lines) + "\n"


@pytest.mark.timeout(1200)
def test_every_picture_of_a_corpus(tmp_path):
    subprocess.run([sys.executable, ROOT / "Tests" / "Tools" / "make-qr-corpus", tmp_path, "--seed", "3"], check=True)
    subprocess.run([sys.executable, ROOT / "Tests" / "Tools" / "score-corpus", tmp_path], check=True)


def test_bent_and_spoilt_codes(client, tmp_path):
    script = ROOT / "Tests" / "Tools" / "make-photo-corpus"
    subprocess.run([sys.executable, script, tmp_path, "--seed", "3", "--each", "6"], check=True)
    missed = []
    for line in (tmp_path / "manifest.tsv").read_text().splitlines()[1:]:
        file, kind, text = line.split("\t")
        result = client.run("scan", "--json", tmp_path / file).json
        if result["ok"]:
            assert [code["text"] for code in result["codes"]] == [text]
        else:
            assert result["error"]["code"] == "no_qr_code"
            missed.append(kind)
    # Only optical faults may be too much. Every kind of geometry is read.
    assert set(missed) <= {"blurred", "distant", "grainy", "bleeding"} and len(missed) <= 4


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF"])
@pytest.mark.parametrize("ink", ["white", "black"])
def test_code_on_a_transparent_ground(client, kind, ink):
    image = Image.new("RGBA", (400, 400), ink)
    image.putalpha(picture(LOGIN).convert("L").point(lambda grey: 255 - grey))
    assert texts(client, "-", input=encoded(image, kind)) == [LOGIN]


@pytest.mark.parametrize("kind", ["WEBP", "GIF"])
def test_first_frame_of_an_animation(client, kind):
    assert texts(client, "-", input=encoded(picture(LOGIN), kind, save_all=True, append_images=[picture()])) == [LOGIN]


def test_run_length_coded_bitmap(client):
    image = picture(LOGIN).convert("L").transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes()
    rows = [image[start : start + 400] for start in range(0, len(image), 400)]
    runs = b"".join(b"\0\xc8" + row[:200] + b"".join(bytes([1, grey]) for grey in row[200:]) + b"\0\0" for row in rows)
    palette = b"".join(bytes([grey] * 4) for grey in range(256))
    header = struct.pack("<2sIIIIiiHHI20x", b"BM", 0, 0, 54 + 1024, 40, 400, 400, 1, 8, 1)
    assert texts(client, "-", input=header + palette + runs + b"\0\1") == [LOGIN]


def test_dotted_code_at_a_slant(client):
    matrix = segno.make_qr(LOGIN).matrix
    image = Image.new("L", (700, 700), 230)
    for y, row in enumerate(matrix):
        for x in (x for x, dark in enumerate(row) if dark):
            box = [100 + 12 * x, 100 + 12 * y, 111 + 12 * x, 111 + 12 * y]
            if min(x, y) < 7 and (max(x, y) < 7 or max(x, y) >= len(row) - 7):
                ImageDraw.Draw(image).rectangle(box, fill=30)
            else:
                ImageDraw.Draw(image).ellipse([box[0] + 2, box[1] + 2, box[2] - 2, box[3] - 2], fill=30)
    slanted = image.transform(
        (700, 700), Image.Transform.PERSPECTIVE, [1.5, 0.3, -120, 0.1, 1.4, -20, 0.0007, 0.0003], fillcolor=230
    )
    assert texts(client, "-", input=encoded(slanted.filter(ImageFilter.GaussianBlur(1)), "JPEG")) == [LOGIN]


@pytest.mark.parametrize("fault", ["no margin", "blotted", "blurred", "seams", "white on nothing"])
def test_easy_code_does_not_hide_a_hard_one(client, fault):
    page, hard = Image.new("RGBA", (1100, 600), (18, 18, 18, 255)), code_image(LOGIN, 8)
    match fault:
        case "no margin":
            hard = code_image(LOGIN, 4, border=0)
        case "blotted":
            ImageDraw.Draw(hard).ellipse((20, 20, 85, 85), fill=255)
        case "blurred":
            hard = hard.filter(ImageFilter.GaussianBlur(4.5))
        case "seams":
            hard = with_seams(hard, 16, 6, 255)
        case "white on nothing":
            page.putalpha(0)
            hard = Image.merge("LA", [Image.new("L", hard.size, 255), hard.point(lambda grey: 255 - grey)])
    page.paste(code_image(STORE, 4), (40, 60))
    page.paste(hard.convert("RGBA"), (400, 20))
    assert texts(client, "-", input=encoded(page)) == [STORE, LOGIN]


def test_small_code_beside_an_easy_one_in_a_large_photograph(client):
    photograph = Image.new("L", (4032, 3024), 220)
    photograph.paste(code_image(STORE, 16), (500, 1000))
    photograph.paste(code_image(LOGIN, 3), (2501, 1201))
    assert texts(client, "-", input=encoded(photograph, "JPEG")) == [STORE, LOGIN]


@pytest.mark.parametrize("link", [LOGIN, STORE])
def test_sheet_of_codes_is_read_whole(client, link):
    links = [f"{link}{number}" if link == STORE else link.replace("zo%C3%AB", f"u{number}") for number in range(196)]
    result = client.ok("scan", "-", input=encoded(sheet(links, 14)))
    assert [code["text"] for code in result["codes"]] == links and "stoppedEarly" not in result


def test_endless_search_reports_what_it_found(client):
    finder = code_image(LOGIN, 3, border=1).crop((0, 0, 27, 27))
    image = Image.new("L", (1350, 1550), "white")
    for x, y in itertools.product(range(0, 1350, 27), repeat=2):
        image.paste(finder, (x, y + 200))
    image.paste(code_image(STORE, 3), (20, 20))
    result = client.ok("scan", "-", input=encoded(image))
    assert [code["text"] for code in result["codes"]] == [STORE] and result["stoppedEarly"]


@pytest.mark.parametrize("background", [0, 255])
@pytest.mark.parametrize("module, gap", [(4, 3), (8, 5), (8, 16), (13, 9)])
def test_screenshot_of_lines_that_stand_apart(client, module, gap, background):
    for border in (3, 4):
        image = with_seams(code_image(LOGIN, module, border), 2 * module, gap, background)
        assert texts(client, "-", input=encoded(image)) == [LOGIN]


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("character, height", [(braille, 4), (sextant, 3)])
def test_code_drawn_in_small_dots(client, character, height, inverted):
    for link, border in itertools.product([LOGIN, "tiqrenroll://https://a.nl", STORE * 8], range(5)):
        drawn = drawing(link, character, height, inverted, border)
        for text in (drawn, f"Scan this:\n{drawn}Waiting...\n", drawn.replace("\n", "\n\n")):
            assert texts(client, "-", input=text) == [link], text


@pytest.mark.parametrize("style", STYLES)
def test_double_spaced_drawings(client, style):
    drawn = [subprocess.check_output(["qrencode", "-t", style, link]) for link in (LOGIN, OTHER_LOGIN)]
    for ending in (b"\n\n", b"\r\n\r\n", b"\n \n"):
        assert texts(client, "-", input=b"Or:\n".join(drawn).replace(b"\n", ending)) == [LOGIN, OTHER_LOGIN]


@pytest.mark.parametrize("style", STYLES)
def test_code_drawn_in_a_terminal(client, start, style):
    drawn = subprocess.check_output(["qrencode", "-t", style, LOGIN])
    assert texts(client, "-", input=b"Scan this: \xe7\x94\xb0\n" + drawn + b"Waiting...\n") == [LOGIN]
    assert texts(client, "-", input=drawn.decode().replace("\n", "\r\n").encode("utf-16")) == [LOGIN]
    tmux = start(Tmux(client, 120, 70)).type(f"qrencode -t {style} '{LOGIN}'; echo drawn-$?").expect("drawn-0")
    assert texts(client, "-", input=tmux.command("capture-pane", "-pe")) == [LOGIN]


def test_other_drawings(client):
    for compact in (False, True):
        drawn = io.StringIO()
        segno.make_qr(LOGIN).terminal(drawn, compact=compact)
        assert texts(client, "-", input=drawn.getvalue()) == [LOGIN]
    assert texts(client, "-", input=client.run("qr", LOGIN).out) == [LOGIN]
    client.fails(3, "no_qr_code", "scan", "-", input="█▀▄ progress\n" * 20)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "BMP"])
def test_cut_picture(client, kind):
    whole = encoded(picture(LOGIN), kind)
    for length in (20, len(whole) // 2, len(whole) * 9 // 10):
        assert (
            "cut short" in client.fails(3, "unreadable_source", "scan", "-", input=whole[:length])["error"]["message"]
        )


def test_corrupt_picture(client):
    content = bytearray(encoded(picture(LOGIN)))
    content[len(content) // 2] ^= 1
    client.fails(3, "unreadable_source", "scan", "-", input=bytes(content))


def test_enormous_pictures_are_judged_by_their_header(client):
    header = b"IHDR" + struct.pack(">IIBBBBB", 2**31 - 1, 2**31 - 1, 8, 0, 0, 0, 0)
    jpeg = encoded(picture(), "JPEG")
    size = jpeg.index(b"\xff\xc0") + 5
    for content in [
        b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)),
        jpeg[:size] + struct.pack(">HH", 11000, 11000) + jpeg[size + 4 :],
        b"GIF89a\xff\xff\xff\xff\0\0\0;",
        struct.pack("<2sIIIIiiHHI20x", b"BM", 0, 0, 54, 40, 2**31 - 1, -(2**31), 1, 24, 0),
    ]:
        client.fails(3, "too_large", "scan", "-", input=content)


@pytest.mark.parametrize(
    "name, content",
    [
        ("HEIC", b"\0\0\0\x18ftypheic\0\0\0\0mif1"),
        ("AVIF", b"\0\0\0\x1cftypavif\0\0\0\0mif1"),
        ("PDF", b"%PDF-1.7\n"),
        ("SVG", b"<?xml?>\n<svg/>"),
    ],
)
def test_formats_that_are_not_read_are_named(client, name, content):
    error = client.fails(3, "unreadable_source", "scan", "-", input=content)["error"]
    assert name in error["message"] and "screenshot" in error["hint"]


def test_confined_helper_reaches_no_file_socket_keyring_or_process(tmp_path):
    library = preloadable("escape", tmp_path)
    report = subprocess.check_output(
        [helper_program("tiqr-scan")], input=encoded(picture(LOGIN)), env={"LD_PRELOAD": library}
    )
    assert report.split() == b"file denied socket denied keyring denied signal denied".split()
    unconfined = subprocess.check_output(
        [sys.executable, "-c", f"import ctypes; ctypes.CDLL({library!r}).zbar_scan_image()"]
    )
    assert b"file allowed" in unconfined and b"socket allowed" in unconfined


def test_helper_gets_only_its_pipes_and_is_not_trusted(client):
    client.program, content = copy_client(client.home), encoded(picture(LOGIN))

    def helper(script):
        client.file("programs/bin/tiqr-scan", f"#!/bin/sh\n{script}\n").chmod(0o755)

    helper("ls /proc/$$/fd/ >descriptors.txt; cat /proc/$$/environ >environment.txt; kill -SEGV $$")
    with open(os.devnull) as extra:
        os.dup2(extra.fileno(), 99)
        client.fails(3, "unreadable_source", "scan", "-", input=content, pass_fds=[99])
        os.close(99)
    assert (client.home / "environment.txt").read_text() == "" and "99" not in (
        client.home / "descriptors.txt"
    ).read_text()
    for script in ["exec /usr/bin/yes", """echo '{"error":{"code":"locked","message":"m","hint":"h"}}'"""]:
        helper(script)
        client.fails(3, "unreadable_source", "scan", "-", input=content)


def test_eci_header_before_plain_ascii(client):
    [text] = texts(client, FIXTURES / "field-inputs" / "eci-iso-8859-15.png")
    assert text.startswith("tiqr")


@pytest.mark.parametrize(
    "encoding, label",
    [
        ("utf-8", "Zoë€"),
        ("cp437", "Zoë"),
        ("shift_jis", "ゾエ"),
        ("iso-8859-2", "Łódź"),
        ("iso-8859-5", "Зоя"),
        ("iso-8859-15", "Zoë€"),
        ("iso-8859-16", "Ștefan"),
        ("cp1252", "Portal"),
    ],
)
def test_eci_header_names_the_character_set(client, monkeypatch, encoding, label):
    # segno marks CP437 as 1, which zbar reads as ISO 8859-1.
    monkeypatch.setitem(segno.consts.ECI_ASSIGNMENT_NUM, "cp437", 2)
    link, buffer = LOGIN.replace("Portal", label), io.BytesIO()
    segno.make_qr(link, encoding=encoding, eci=True).save(buffer, kind="png", scale=5)
    assert texts(client, "-", input=buffer.getvalue()) == [link]
