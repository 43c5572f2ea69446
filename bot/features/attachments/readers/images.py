"""Images, made fit for the model."""

from io import BytesIO

from PIL import Image, ImageOps

from bot.features.attachments.readers.contents import MAX_PIXELS, Contents, Unreadable

# The API scales anything larger down itself, and refuses many large images in one request.
FITTED_SIDE = 1_568
FITTED_PIXELS = 1_150_000
FITTED_BYTES = 500_000


def read_image(data: bytes) -> Contents:
    image = _opened(data)
    pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1  # as scanners and faxes save them
    scale = min(1, FITTED_SIDE / max(image.size), (FITTED_PIXELS / (image.width * image.height)) ** 0.5)
    side = max(int(max(image.size) * scale) - (scale < 1), 1)  # one less, since the shorter side may be rounded up
    if image.mode.startswith("I;16"):  # converting would clip it to white
        image = image.convert("I").point(lambda value: value / 256)
    elif image.mode in ("1", "P") or "transparency" in image.info:  # these would be scaled without blending
        image = image.convert("RGBA")
    # Shrinking comes before every other copy. A JPEG is not even decoded at its full size.
    image.thumbnail((side, side))
    image = ImageOps.exif_transpose(image).convert("RGBA")
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image)
    # PNG keeps a screenshot's letters sharp. Saving anew also drops metadata, such as where a photo was taken.
    for kind, quality in (("png", 0), ("jpeg", 85), ("jpeg", 60), ("jpeg", 25)):
        saved = BytesIO()
        flat.save(saved, kind, quality=quality)
        if saved.tell() <= FITTED_BYTES:
            break
    note = f"only the first of its {pages} pages" if pages > 1 else ""
    return Contents(f"image/{kind}", image=saved.getvalue(), note=note)


def _opened(data: bytes) -> Image.Image:
    """Open an image. Only its header is read so far."""
    formats = ["PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP"]
    if data[4:8] == b"ftyp":
        from pillow_heif import register_heif_opener

        register_heif_opener()
        formats = ["AVIF", "HEIF"]
    too_large = Unreadable(f"it has more than {MAX_PIXELS // 1_000_000} million pixels")
    try:
        image = Image.open(BytesIO(data), formats=formats)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_large from None
    if image.width * image.height > MAX_PIXELS:
        raise too_large
    return image
