"""Writes the generated tables that the guide uses. Needs NumPy and pandas."""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
random = np.random.default_rng(0)


def houses(count: int) -> pd.DataFrame:
    """Prices that follow the area, the district and the age, with some cells missing."""
    area, built = random.lognormal(4.6, 0.35, count), random.integers(1900, 2024, count)
    district, garden = random.integers(4, size=count), random.random(count) < 0.5
    rate = np.array([5.2, 3.9, 3.0, 2.4])[district] * (1 + ((built - 1970) / 120) ** 2)
    price = (rate * area + 30 * garden) * random.lognormal(0, 0.07, count)
    days = random.integers(1000, size=count).astype("timedelta64[D]")
    columns = {
        "id": [f"H{number:04}" for number in random.permutation(count)],
        "district": np.array(["Old Town", "Harbour", "Hillside", "Mill Lane"])[district],
        "area": area.round(1),
        "built": pd.array(built, "Int64"),
        "garden": np.where(garden, "yes", "no"),
        "listed": np.datetime64("2023-01-01") + days,
        "price": price.round(1),
    }
    table = pd.DataFrame(columns)
    table.loc[random.random(count) < 0.05, "built"] = None
    return table


def pumps(count: int) -> pd.DataFrame:
    """Readings of pumps in order: the power rises with the cube of the speed."""
    speed = random.uniform(600, 1800, count)
    columns = {
        "reading": [f"R{number:04}" for number in range(count)],
        "site": random.choice(["north", "south"], count),
        "speed": speed.round(),
        "power": (2 + (speed / 600) ** 3 + random.normal(0, 0.25, count)).round(2),
        "temperature": random.normal(45, 4, count).round(1),
        "vibration": random.lognormal(0, 0.3, count).round(2),
    }
    return pd.DataFrame(columns)


def clusters(count: int) -> pd.DataFrame:
    """Three groups, each of three smaller ones."""
    large, small = np.exp(2j * np.pi / 3 * random.integers(3, size=(2, count)))
    points = 4 * large + small * 1j + random.normal(0, 0.2, (count, 2)) @ [1, 1j]
    return pd.DataFrame({"x": points.real, "y": points.imag}).round(3)


def main() -> None:
    sold, readings = houses(800), pumps(800)
    # Two faults keep every value in its usual range, and the third does not.
    readings.loc[630, ["speed", "power"]] = 900, 16.5
    readings.loc[700, ["speed", "power"]] = 1600, 9.0
    readings.loc[760, "temperature"] = 71.0
    tables = {
        "houses-sold": sold[:600],
        "houses-new": sold[600:],
        "pumps-usual": readings[:600],
        "pumps-new": readings[600:],
        "clusters": clusters(360),
    }
    for name, table in tables.items():
        table.to_csv(HERE / f"{name}.csv", index=False)


if __name__ == "__main__":
    main()
