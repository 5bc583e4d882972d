"""An incident's trail as a PNG: one narrow column of boxes, to be read on a phone."""

import io
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo

from PIL import Image, ImageDraw, ImageFont

from core.wording import count, quote, series
from incidents.answers.trail import ImpactTrail
from lineage import wording
from lineage.impact import Reached
from lineage.trees import Row

# Lengths are in a phone's points.
_SCALE = 3
_WIDTH, _MARGIN, _INDENT, _PADDING = 320, 10, 24, 10
_BOX, _FOLD, _GAP, _GAP_WITH_STEPS = 44, 18, 14, 28
_DEEPEST = 5 * _INDENT
_INK, _MUTED, _LINE = "#1d1c1d", "#55555a", "#8a8a90"
_FAILING, _CONSUMER, _PLAIN = ("#fdeaee", "#c01343"), ("#e8f3fb", "#1264a3"), ("#f6f6f7", _LINE)
# Pillow's own font has little beyond ASCII, so one of the machine's is preferred.
_FONTS = ("Lato-Medium.ttf", "NotoSans-Regular.ttf", "DejaVuSans.ttf", "Arial.ttf")

Point = tuple[float, float]


@dataclass(frozen=True)
class _Place:
    row: Row
    left: int
    top: int
    parent: "_Place | None"

    @property
    def bottom(self) -> int:
        return self.top + (_BOX if isinstance(self.row.item, Reached) else _FOLD)


def draw(trail: ImpactTrail, now: datetime, zone: ZoneInfo) -> bytes:
    """Slack cannot put a picture's times in each reader's zone, so they name this one."""
    places = _lay_out(trail)
    size = (_WIDTH * _SCALE, (places[-1].bottom + _MARGIN) * _SCALE)
    image = Image.new("RGB", size, "white")
    pen = _Pen(ImageDraw.Draw(image))
    for place in places:
        item = place.row.item
        is_dashed = isinstance(item, Reached) and "possibly" in trail.mark(item)
        if place.parent:
            _join(pen, place.parent, place, is_dashed)
        if not isinstance(item, Reached):
            pen.write((place.left + 4, place.top + _FOLD / 2), wording.folded(item), 12, _MUTED)
            continue
        node, due = item.node, wording.due(item.node, now)
        is_broken = node.id in trail.failing or node.id == trail.cause
        fill, edge = _FAILING if is_broken else _CONSUMER if node.is_consumer else _PLAIN
        pen.box((place.left, place.top), (_WIDTH - _MARGIN, place.bottom), fill, edge, is_dashed)
        notes = [
            trail.mark(item).upper() if is_broken else trail.mark(item),
            f"due {due.astimezone(zone):%d %b %H:%M %Z}" if due else "",
            wording.noun(node.kind),
            series(wording.columns(item) or [], most=2),
        ]
        left, ink = place.left + _PADDING, _MUTED if edge == _LINE else edge
        pen.write((left, place.top + 14), node.name, 15, _INK, keep_end=True)
        pen.write((left, place.top + 32), " · ".join(filter(None, notes)), 12, ink)
    image.save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _lay_out(trail: ImpactTrail) -> list[_Place]:
    """An only child goes straight below its parent, so that a chain keeps the whole width."""
    places: list[_Place] = []
    above: list[_Place] = []
    for row in trail.rows:
        del above[row.depth :]
        parent, left = above[-1] if above else None, _MARGIN
        if parent:
            is_only = row.is_last and places[-1] is parent and isinstance(row.item, Reached)
            left = parent.left if is_only else min(parent.left + _INDENT, _DEEPEST)
        gap = _GAP_WITH_STEPS if row.skipped else _GAP
        places.append(_Place(row, left, places[-1].bottom + gap if places else _MARGIN, parent))
        above.append(places[-1])
    return places


def _join(pen: "_Pen", parent: _Place, child: _Place, is_dashed: bool) -> None:
    x, middle = parent.left + _INDENT / 2 - 2, (child.top + child.bottom) / 2
    if child.left == parent.left:
        pen.arrow([(x, parent.bottom), (x, child.top)], is_dashed)
    else:
        pen.arrow([(x, parent.bottom), (x, middle), (child.left, middle)], is_dashed)
    if child.row.skipped:
        steps = f"through {count(child.row.skipped, 'more step')}"
        pen.write((parent.left + _INDENT, child.top - 11), steps, 12, _MUTED)


@dataclass(frozen=True)
class _Pen:
    canvas: ImageDraw.ImageDraw

    def write(self, at: Point, text: str, size: int, ink: str, *, keep_end: bool = False) -> None:
        """One line, cut to fit. Tables' names differ at their ends, so those lose their middle."""
        font, room = _font(size), (_WIDTH - _MARGIN - _PADDING / 2 - at[0]) * _SCALE
        whole = shown = quote(text)[1:-1]
        kept = min(len(whole), 100)  # More would never fit.
        while font.getlength(shown) > room:
            kept -= 1
            tail = kept * 2 // 3 if keep_end else 0
            shown = f"{whole[: kept - tail]}…{whole[len(whole) - tail :]}"
        self.canvas.text(_scaled(at), shown, ink, font, anchor="lm")

    def box(self, start: Point, end: Point, fill: str, edge: str, is_dashed: bool) -> None:
        corners = (_scaled(start), _scaled(end))
        if is_dashed:
            self.canvas.rectangle(corners, "white")
            self._line([start, (end[0], start[1]), end, (start[0], end[1]), start], edge, True)
        else:
            self.canvas.rounded_rectangle(corners, 6 * _SCALE, fill, edge, _SCALE + 1)

    def arrow(self, points: list[Point], is_dashed: bool) -> None:
        self._line(points, _LINE, is_dashed)
        (before, _), (x, y) = points[-2:]
        base = [(x - 4, y - 6), (x + 4, y - 6)] if before == x else [(x - 6, y - 4), (x - 6, y + 4)]
        self.canvas.polygon([_scaled(point) for point in ((x, y), *base)], _LINE)

    def _line(self, points: list[Point], ink: str, is_dashed: bool) -> None:
        for (x, y), (to_x, to_y) in pairwise(points):
            parts = round(abs(to_x - x + to_y - y) / 4) | 1 if is_dashed else 1
            stops = [
                _scaled((x + (to_x - x) * n / parts, y + (to_y - y) * n / parts))
                for n in range(parts + 1)
            ]
            for dash in list(pairwise(stops))[::2]:
                self.canvas.line(dash, ink, _SCALE + 1)


def _scaled(point: Point) -> Point:
    return point[0] * _SCALE, point[1] * _SCALE


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size * _SCALE)
    return ImageFont.load_default(size * _SCALE)
