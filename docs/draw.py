"""Draws the pictures of the guide, the ideas page and the page on restoration.

Run it from the root of a checkout. It needs the `kdict` command, the Python package, pandas and
matplotlib. `cargo xtask reproduce --docs` draws the pictures of the results.
"""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import kernel_dict as kd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

IMAGES = Path("docs/images")
BLUE, RED, GREY = "#1746a2", "#d7191c", "#9a9a9a"
random = np.random.default_rng(0)


def panels(count: int, width: float, height: float) -> Any:
    return plt.subplots(1, count, figsize=(width, height), layout="constrained")[1]


def save(name: str) -> None:
    plt.savefig(IMAGES / name, dpi=90)
    plt.close()


def by_command() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, scores = f"{folder}/model.kdict", f"{folder}/scores.csv"
        for line in (
            f"fit datasets/sample-train.csv --image 8x8 --atoms 6 -o {model}",
            f"atoms {model} -o {IMAGES}/digit-atoms.png",
            f"learn datasets/portrait.png --patch 8 --grey --atoms 144 --sparsity 4 -o {model}",
            f"atoms {model} -o {IMAGES}/patch-atoms.png",
            "pca datasets/clusters.csv --kernel wavelet --grid averaged --levels 0..2 -k 4 "
            f"-o {scores} --contours {IMAGES}/cluster-levels.svg",
        ):
            subprocess.run(["kdict", *line.split(), "--quiet"], check=True)


def ideas() -> None:
    kernel, code, landmarks, levels = panels(4, 12, 3.2)
    line = np.linspace(-3, 3, 301)[:, None]
    kernel.plot(line, kd.kernel_matrix(line, [[0.0]], gamma=1), BLUE)
    kernel.set(title="A kernel: likeness falls with distance", xlabel="x − y", ylabel="k(x, y)")

    for name, end in {"atom 1": (1, 0), "atom 2": (0, 1), "atom 3": (0.6, 0.8)}.items():
        code.annotate("", end, (0, 0), arrowprops={"arrowstyle": "->", "color": BLUE, "lw": 2})
        code.text(end[0] + 0.08, end[1] - 0.04 + 0.15 * (end[0] == 0), name, color=BLUE)
    code.plot([0.6, 1.5], [0.8, 2], ":", color=GREY)
    code.plot(1.5, 2, "o", color=RED)
    code.text(0.1, 2.15, "sample = 2.5 × atom 3", color=RED)
    code.set(title="A code over three atoms", xlim=(-0.2, 2.3), ylim=(-0.2, 2.5))

    angles = random.uniform(0, 9, 1500)
    spiral = (angles * [np.cos(angles), np.sin(angles)]).T + random.normal(0, 0.3, (1500, 2))
    landmarks.plot(*spiral.T, ".", color=GREY, markersize=2)
    landmarks.plot(*spiral[:30].T, "o", color=RED)
    landmarks.set(title="Landmarks stand in for the rest", xticks=[], yticks=[])

    for level, style in ((1, "-"), (0, "--"), (-1, ":")):
        values = kd.kernel_matrix(line, [[0.0]], "wavelet", level=level, grid="averaged")
        levels.plot(line, values, style, color=BLUE, label=f"level {level}")
    levels.legend(frameon=False)
    levels.set(title="Each level halves the reach", xlabel="x − y")
    save("ideas.png")


def houses() -> None:
    sold, new = (pd.read_csv(f"datasets/houses-{part}.csv") for part in ("sold", "new"))
    columns = ["district", "area", "built", "garden", "listed"]
    model = kd.KernelDictionaryRegressor(random_state=0).fit(sold[columns], sold.price)
    found, ends = model.predict(new[columns]), model.predict_interval(new[columns], 0.9)
    prices, importance = panels(2, 9, 3.4)
    prices.vlines(found, *ends.T, color=GREY, lw=0.7, label="90% interval")
    prices.plot(found, new.price, ".", color=BLUE, label="true price")
    prices.set(xlabel="predicted price", ylabel="price")
    prices.legend(frameon=False)
    order = model.feature_importances_.argsort()
    importance.barh(np.array(columns)[order], model.feature_importances_[order], color=BLUE)
    importance.set(xlabel="importance")
    save("houses.png")


def pumps() -> None:
    usual, new = (
        pd.read_csv(f"datasets/pumps-{part}.csv", index_col=0) for part in ("usual", "new")
    )
    detector = kd.KernelAnomalyDetector(random_state=0).fit(usual)
    flagged = new[detector.predict(new) < 0]
    for axes, column in zip(panels(2, 9, 3.4), ("power", "temperature"), strict=True):
        axes.plot(new.speed, new[column], ".", color=GREY)
        axes.plot(flagged.speed, flagged[column], "o", color=RED)
        for name, row in flagged.iterrows():
            axes.annotate(name, (row.speed, row[column]), (5, -3), textcoords="offset points")
        axes.set(xlabel="speed", ylabel=column, xlim=(550, 1950))
    save("pumps.png")


def restoration() -> None:
    clean, noisy = (np.array(Image.open(f"datasets/portrait{it}.png")) for it in ("", "-noisy"))
    marks = Image.new("1", clean.shape[:2])
    pen = ImageDraw.Draw(marks)
    for top in range(8, 256, 40):
        pen.text((6, top), "Text and scratches over it", fill=1, font_size=20)
    pen.line([(20, 0), (150, 255), (240, 0)], fill=1, width=3)
    masks = [random.random(clean.shape[:2]) < 0.5, np.array(marks)]
    before = [
        noisy,
        np.where(masks[0][..., None], 0, clean),
        np.where(masks[1][..., None], 255, clean),
    ]
    after = [kd.denoise(noisy), *(kd.inpaint(*it) for it in zip(before[1:], masks, strict=True))]
    sheet = np.vstack([np.hstack(before), np.hstack(after)]).round().clip(0, 255)
    Image.fromarray(sheet.astype(np.uint8)).save(IMAGES / "restoration.jpg", quality=92)


if __name__ == "__main__":
    for draw in (by_command, ideas, houses, pumps, restoration):
        draw()
