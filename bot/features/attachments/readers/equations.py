"""An equation from Word or PowerPoint as one line, such as x=(-b±√(b²-4ac))/(2a)."""

from typing import Any

from bot.features.attachments.readers.marks import scripted

MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"


def equation(element: Any) -> str:
    """The text of an element of Office's math markup. What has no form of its own gives its parts in order."""
    name = str(element.tag).rpartition("}")[2]
    if name == "t":
        return str(element.text or "")
    if name.endswith("Pr") or name in ("del", "moveFrom"):
        return ""
    parts = [(str(child.tag).rpartition("}")[2], equation(child)) for child in element]
    part = dict(parts)
    base = part.get("e", "")
    rows = [text for tag, text in parts if tag in ("e", "mr", "oMath")]
    scripts = scripted(part.get("sub", ""), "lowered") + scripted(part.get("sup", ""), "raised")
    match name:
        case "f":
            bar = " choose " if _option(element, "type", "") == "noBar" else "/"
            return f"({_grouped(part.get('num', ''))}{bar}{_grouped(part.get('den', ''))})"
        case "sSup" | "sSub" | "sSubSup":
            return (base if base.startswith("(") and base.count("(") == 1 else _grouped(base)) + scripts
        case "sPre":
            return f" {scripts}{base}"
        case "rad":
            return f"root({part['deg']}, {base})" if part.get("deg") else f"√({base})"
        case "d":
            inner = _option(element, "sepChr", "|").join(rows)
            return _option(element, "begChr", "(") + inner + _option(element, "endChr", ")")
        case "nary":
            return f"{_option(element, 'chr', '∫')}{scripts}({base})"
        case "func":
            return f" {part.get('fName', '')}({base})"
        case "limLow" | "limUpp":
            return base + scripted(part.get("lim", ""), "lowered" if name == "limLow" else "raised")
        case "acc":
            return _grouped(base) + _option(element, "chr", "\u0302")
        case "bar":
            return f"bar({base})"
        case "m":
            return f"[{'; '.join(rows)}]"
        case "mr":
            return ", ".join(rows)
        case "eqArr" | "oMathPara":
            return "; ".join(rows)
    return "".join(text for _, text in parts)


def _grouped(text: str) -> str:
    return text if len(text) <= 1 or text.isdecimal() else f"({text})"


def _option(element: Any, name: str, default: str) -> str:
    option = element.find(f"{element.tag}Pr/{MATH}{name}")
    return default if option is None else str(option.get(f"{MATH}val", default))
