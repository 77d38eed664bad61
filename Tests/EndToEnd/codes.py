"""Pictures of codes, drawn by libraries that are not ours."""

import io

import segno
from harness import SESSION_KEY
from PIL import Image

LOGIN = f"tiqrauth://zo%C3%AB@idp.example.org/{SESSION_KEY}/18675041be/Portal/2"
OTHER_LOGIN = LOGIN.replace("zo%C3%AB", "bob")
ENROLLMENT = "tiqrenroll://https://idp.example.org/tiqr?key=one-time&a=b"


def picture(*texts):
    """The codes side by side, as segno draws them."""
    sheet = Image.new("RGB", (400 * max(1, len(texts)), 400), "white")
    for index, text in enumerate(texts):
        buffer = io.BytesIO()
        segno.make_qr(text, encoding="utf-8").save(buffer, kind="png", scale=5)
        sheet.paste(Image.open(buffer), (400 * index + 20, 20))
    return sheet


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def texts(client, *arguments, **options):
    return [code["text"] for code in client.ok("scan", *arguments, **options)["codes"]]
