"""Excel files as bytes, and back."""

import io
import zipfile

from procuregraph_gateway.tables import File


def saved(book):
    out = io.BytesIO()
    book.save(out)
    return File("data.xlsx", out.getvalue())


def parts(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}
