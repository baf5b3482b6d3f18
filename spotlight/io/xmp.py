"""XMP packets, less what would be private or false in a relit picture."""

import re
from collections.abc import Iterator
from xml.dom import minidom

# Matched against a property's name without its prefix, which each writer chooses.
_DROPPED_NAMES = re.compile(
    r"(?i:.*(gps|latitude|longt?itude|altitude).*)|(Sub)?[Ll]ocation.*|City|(Province)?State|Country.*|WorldRegion"
    r"|Thumbnails|PageImage|Orientation|Image(Width|Length)|Pixel[XY]Dimension|BitsPerSample|ColorSpace|ColorMode"
    r"|ICCProfile|format|HasExtendedXMP|NativeDigest"
)
# These describe what was appended to the old file: gain maps, depth, the unedited photo, a film clip.
_DROPPED_SCHEMAS = re.compile(
    r"hdr-gain-map|HDRGainMap|/photos/1\.0/(container|camera|depthmap|image|audio)|/photos/dd/|/g/img/"
)
_DECLARATIONS = "http://www.w3.org/2000/xmlns/"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_PACKET = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{}<?xpacket end="w"?>'


def cleaned(packet: bytes | str) -> bytes:
    """Without location, thumbnails and the old file's layout. Raises if it is not XML, which cannot be checked."""
    root = _root(packet.encode() if isinstance(packet, str) else packet)
    _prune(root)
    return _packet(root)


def shortened(packet: bytes, limit: int) -> bytes | None:
    """Without its longest properties, such as an edit history, if it is over `limit` bytes."""
    if len(packet) <= limit:
        return packet
    root, excess = _root(packet), len(packet) - limit
    for size, holder, node in sorted(_properties(root), key=lambda found: -found[0]):
        if excess <= 0:
            break
        excess -= size
        holder.removeAttributeNode(node) if isinstance(node, minidom.Attr) else holder.removeChild(node)
    return _packet(root) if excess <= 0 else None


def _root(packet: bytes) -> minidom.Element:
    document = minidom.parseString(packet.strip(b"\0 \t\r\n"))
    if document.doctype or document.documentElement is None:
        raise ValueError("XMP has no document type")
    return document.documentElement


def _packet(root: minidom.Element) -> bytes:
    return _PACKET.format(root.toxml()).encode()


def _children(element: minidom.Element) -> list[minidom.Element]:
    return [child for child in element.childNodes if isinstance(child, minidom.Element)]


def _is_dropped(node: minidom.Element | minidom.Attr) -> bool:
    if isinstance(node, minidom.Attr) and node.namespaceURI == _DECLARATIONS:
        return bool(_DROPPED_SCHEMAS.search(node.value))
    return bool(_DROPPED_NAMES.fullmatch(node.localName or "") or _DROPPED_SCHEMAS.search(node.namespaceURI or ""))


def _prune(element: minidom.Element) -> None:
    for attribute in list(element.attributes.values()):
        if _is_dropped(attribute):
            element.removeAttributeNode(attribute)
    for child in _children(element):
        element.removeChild(child) if _is_dropped(child) else _prune(child)


def _properties(root: minidom.Element) -> Iterator[tuple[int, minidom.Element, minidom.Element | minidom.Attr]]:
    """Each outermost property's least size in bytes, its holder and itself."""
    for holder in root.getElementsByTagNameNS(_RDF, "Description"):
        if getattr(holder.parentNode, "localName", None) == "RDF":
            for child in _children(holder):
                yield len(child.toxml().encode()), holder, child
            for attribute in holder.attributes.values():
                if attribute.namespaceURI not in (_DECLARATIONS, _RDF):
                    yield len(attribute.value.encode()), holder, attribute
