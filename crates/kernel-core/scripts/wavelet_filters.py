"""Derives the built-in low-pass filters in 60-digit arithmetic and rounds them to doubles.

Run `python crates/kernel-core/scripts/wavelet_filters.py` (it needs mpmath), then `cargo fmt`.
The constructions are those of Daubechies, Ten Lectures on Wavelets, sections 6.4, 8.1 and 8.2.
"""

from pathlib import Path
from typing import Any

import mpmath as mp

Polynomial = list[Any]

# A Symlet takes each root from inside (i) or outside (o) the unit circle. These are the customary
# choices, for the roots in order of their angle.
SYMLET_ROOTS = {4: "io", 5: "oi", 6: "oio", 7: "oii", 8: "ioio", 9: "iooi", 10: "oioio"}


def product(*factors: Polynomial) -> Polynomial:
    """Multiplies polynomials."""
    result = [mp.mpf(1)]
    for factor in factors:
        longer = [mp.mpf(0)] * (len(result) + len(factor) - 1)
        for i, a in enumerate(result):
            for j, b in enumerate(factor):
                longer[i + j] += a * b
        result = longer
    return result


def spectral_factor(order: int, sides: str) -> Polynomial:
    """The filter with `order` vanishing moments whose roots lie on the given sides."""
    bezout = [mp.binomial(order - 1 + k, k) for k in reversed(range(order))]
    roots = []
    for y in mp.polyroots(bezout, maxsteps=500, extraprec=300):
        middle = 1 - 2 * y  # y = (2 - z - 1/z) / 4
        root = min((middle + sign * mp.sqrt(middle**2 - 1) for sign in (1, -1)), key=abs)
        if mp.im(root) >= 0:
            roots.append(root)
    factors = [[1, 1]] * order
    for root, side in zip(sorted(roots, key=mp.arg), sides, strict=True):
        z = root if side == "i" else 1 / root
        factors.append([1, -z] if mp.im(z) == 0 else [1, -2 * mp.re(z), abs(z) ** 2])
    taps = product(*factors)
    return [mp.sqrt(2) * tap / sum(taps) for tap in taps]


def coiflet(order: int) -> Polynomial:
    """Solves for orthonormality by Gauss-Newton, from the interpolating filter of this order."""
    cosine = [mp.mpf(n) / 4 for n in (1, 2, 1)]
    sine = [mp.mpf(n) / 4 for n in (-1, 2, -1)]
    length = 6 * order

    def placed(taps: Polynomial, start: int) -> Any:
        return mp.sqrt(2) * mp.matrix([0] * start + taps + [0] * (length - start - len(taps)))

    taps = mp.zeros(length, 1)
    for k in range(order):
        term = product(*[cosine] * order, *[sine] * k)
        taps += mp.binomial(order - 1 + k, k) * placed(term, order - k)
    # Adding shifts of this polynomial keeps the moments of both functions at zero.
    bump = product(*[cosine] * order, *[sine] * order)
    free = [placed(bump, start) for start in range(2 * order)]

    def lags(a: Any, b: Any) -> Any:
        return mp.matrix(
            [sum(a[n] * b[n + lag] for n in range(length - lag)) for lag in range(0, length, 2)]
        )

    for _ in range(100):
        defect = lags(taps, taps)
        defect[0] -= 1
        if mp.norm(defect) < mp.mpf(10) ** -45:
            return list(taps)
        slopes = mp.matrix([list(lags(taps, shift) + lags(shift, taps)) for shift in free]).T
        for shift, step in zip(free, mp.lu_solve(slopes, defect), strict=True):
            taps -= step * shift
    raise ArithmeticError(f"coif{order} did not converge")


def table(name: str, filters: list[Polynomial]) -> str:
    """A Rust constant that holds the filters."""
    rows = "".join(f"    &{[float(tap) for tap in taps]},\n" for taps in filters)
    return f"\npub(super) const {name}: [&[f64]; {len(filters)}] = [\n{rows}];\n"


def main() -> None:
    """Rewrites the table of filters."""
    mp.mp.dps = 60
    text = "//! Low-pass filters, in rising order. Written by `scripts/wavelet_filters.py`.\n"
    text += table("DAUBECHIES", [spectral_factor(n, "i" * (n // 2)) for n in range(2, 11)])
    text += table("SYMLETS", [spectral_factor(n, sides) for n, sides in SYMLET_ROOTS.items()])
    text += table("COIFLETS", [coiflet(n) for n in range(1, 6)])
    (Path(__file__).parent.parent / "src/wavelet/filters.rs").write_text(text)


if __name__ == "__main__":
    main()
