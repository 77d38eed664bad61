"""Writes a small picture of a code in each format into a folder, as first inputs for the fuzzer."""

import io
import sys

import segno
from PIL import Image

buffer = io.BytesIO()
segno.make_qr("tiqrauth://idp/ab/cd").save(buffer, kind="png", scale=2)
for mode in ("1", "P", "RGB", "RGBA", "CMYK"):
    for angle in (0, 20):
        picture = Image.open(buffer).convert(mode).rotate(angle)
        for kind in {"RGB": ["jpg", "webp", "bmp"], "CMYK": ["jpg"], "RGBA": ["png", "webp"]}.get(
            mode, ["png", "gif", "bmp"]
        ):
            picture.save(f"{sys.argv[1]}/{mode}-{angle}.{kind}")
