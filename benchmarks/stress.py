"""Each command and model at ten times its usual size, under a cap on memory and on time."""

import tempfile
from pathlib import Path
from subprocess import TimeoutExpired

import numpy as np
import pandas as pd
from forecasting import tables
from PIL import Image
from processes import COMMAND, measure
from sklearn.datasets import make_classification

MAX_BYTES, MAX_SECONDS = 3_000_000_000, 300
CAP = f"import resource; resource.setrlimit(resource.RLIMIT_DATA, ({MAX_BYTES}, {MAX_BYTES}))\n"
SETUP = "import numpy as np, yoin; rng = np.random.default_rng(0); x = yoin.datasets.lorenz(50_001)\n"

COMMANDS = {
    "`forecast`: 100,000 rows, 480 steps": "forecast long.csv --horizon 480 --plot p.png --backtest b.csv --save m",
    "`forecast`: 80 targets of 5000 rows": f"forecast wide.csv --target {','.join(f'y{n}' for n in range(80))}",
    "`forecast`: 500 items by 1941 days across, as in M5": "forecast items.csv --horizon 28 --out f.csv",
    "`forecast`: 100 shops by 20 items, with totals and a report": (
        "forecast shops.csv --id shop --id item --totals --report r.html"
    ),
    "`forecast`: 2000 series under four crossed ids, with totals by quarter": (
        "forecast crossed.csv --id region --id shop --id item --id size --totals --by Q"
    ),
    "`forecast`: 500 daily series with 100 events, and their effects": (
        "forecast daily.csv --events festivals.csv --effects e.csv"
    ),
    "`forecast`: the same with events of their own, adjusted, by month, with anomalies": (
        "forecast daily.csv --events promotions.csv --horizon 60 --adjust changes.csv --by M --anomalies a.csv"
    ),
    "`forecast`: 1000 weekly series with holidays, as medians": "forecast weekly.csv --holidays US --point median",
    "`forecast`: two million orders, of which `--where` keeps a third": (
        "forecast orders.csv --target y --where channel=web --freq D --aggregate sum --save orders"
    ),
    "`evaluate`: 50 windows of 5000 rows": "evaluate wide.csv --target y0 --windows 50 --report r.html",
    "`generate`: 100,000 samples in, a million out": "generate wave.csv --steps 1000000 --plot p.png",
    "`recall`: 1000 images of 100 x 100": "recall images --out mended --plot p.png",
    "`anneal`: 100,000 nodes, 500,000 edges": "anneal graph.txt",
    "`classify`: 100,000 rows of 20 columns": "classify labels.csv --target label --plot p.png",
}
MODELS = {
    "`Reservoir`: 3000 units, 50,000 steps": "yoin.Reservoir(units=3000).fit_transform(x)",
    "`ESNRegressor`: the same": "yoin.ESNRegressor(yoin.Reservoir(units=3000)).fit(x[:-1], x[1:]).predict(x)",
    "`ESNRegressor`: the search and the fit on 500,000 steps": (
        "yoin.ESNRegressor().fit(yoin.datasets.lorenz(500_000)).generate(10_000)"
    ),
    "`ESNRegressor`: the search with feedback on 100,000 steps, and a simulation": (
        "u = rng.uniform(0, 0.5, 100_000); y = np.tanh(np.convolve(u, 0.9 ** np.arange(60), 'same') - 2); "
        "yoin.ESNRegressor(feedback=True).fit(u, y).predict(u)"
    ),
    "`to_c`: 3000 units, in 16 bits": (
        "esn = yoin.ESNRegressor(yoin.Reservoir(units=3000), ridge=1e-3).fit(x[:5000, 0], x[:5000, 2]); "
        "yoin.to_c(esn, bits=16)"
    ),
    "`NVAR`: 1771 features, 50,000 steps": (
        "yoin.ESNRegressor(yoin.NVAR(delays=10, degree=3)).fit(x[:-5, :2], x[5:, 2]).predict(x[:, :2])"
    ),
    "`capacity`: 100 units, 100,000 steps, degree 3": (
        "u = rng.uniform(-1, 1, 100_000); "
        "yoin.metrics.capacity(yoin.Reservoir(units=100, input_scale=0.1).fit_transform(u), u, degree=3)"
    ),
    "`ESNClassifier`: a label for each of 50,000 steps": (
        "yoin.ESNClassifier().fit([x[:, :2]], [x[:, 2] > 25]).predict_proba([x[:, :2]])"
    ),
    "`ESNClassifier`: 5000 sequences of 300 steps": (
        "s = rng.random((5000, 300, 3)); yoin.ESNClassifier().fit(s, s[:, -1, 0] > 0.5).predict(s)"
    ),
    "`RLS`: 5000 features, 1000 rows": "yoin.RLS().fit(rng.random((1000, 5000)), x[:1000])",
    "`ForceNetwork`: 5000 units, no tuning": (
        "yoin.ForceNetwork(units=5000, autotune=False).fit(np.sin(np.arange(1000) / 20)).generate(1000)"
    ),
    "`ForceNetwork`: the same, with sparse learning": (
        "network = yoin.ForceNetwork(units=5000, learn='sparse', autotune=False); "
        "network.fit(np.sin(np.arange(1000) / 20)).generate(1000)"
    ),
    "`InnateNetwork`: 1000 units, 2000 steps": (
        "t = np.arange(2000); peak = np.exp(-(((t - 1800) / 30) ** 2)); "
        "yoin.InnateNetwork(units=1000).fit(peak, t < 50).generate(2000, t < 50)"
    ),
    "`SpikingForceNetwork`: 10,000 neurons, its limit": (
        "yoin.SpikingForceNetwork(units=10_000, autotune=False).fit(np.sin(np.arange(1000) / 30)).generate(500)"
    ),
    "`HopfieldNetwork`: 500 patterns of 10,000 units, Hebb": (
        "p = rng.choice([-1, 1], (500, 10_000)); yoin.HopfieldNetwork(rule='hebb').fit(p).recall(p)"
    ),
    "`dimod.Sampler`: 50,000 variables, 250,000 couplings": (
        "import dimod; ends = rng.integers(25_000, size=(2, 250_000)) + [[0], [25_000]]; "
        "model = dimod.BQM.from_numpy_vectors(np.zeros(50_000), (*ends, rng.standard_normal(250_000)), 0, 'SPIN'); "
        "yoin.dimod.Sampler().sample(model, num_reads=16)"
    ),
    "`GeneRecRegressor`: 1000 hidden units, 20,000 rows": (
        "yoin.GeneRecRegressor((1000,), early_stopping=True).fit(x[:20_000], x[5:20_005]).predict(x)"
    ),
    "`LeabraNetwork`: 250 pairs of 100 units, 500 hidden": (
        "p, q = rng.random((2, 250, 100)) < 0.15; yoin.LeabraNetwork((500,)).fit(p, q).predict(p)"
    ),
    "`KinaseNetwork`: the same": (
        "p, q = rng.random((2, 250, 100)) < 0.15; yoin.KinaseNetwork((500,)).fit(p, q).predict(p)"
    ),
    "`LeabraNetwork.partial_fit`: 1000 patterns one by one, with no Y": (
        "p = rng.random((1000, 1, 100)) < 0.15; network = yoin.LeabraNetwork((500,)); "
        "[network.partial_fit(row) for row in p]; network.transform(p[:, 0])"
    ),
    "`RestrictedBoltzmannMachine`: 15,000 patterns of 784 units, 256 hidden": (
        "p = rng.random((15_000, 784)) < 0.2; yoin.RestrictedBoltzmannMachine(256).fit(p).score_samples(p)"
    ),
    "`BoltzmannMachine`: 1000 patterns of 100 units, 40 hidden": (
        "p = rng.random((1000, 100)) < 0.2; yoin.BoltzmannMachine(40).fit(p).score_samples(p)"
    ),
}


def write_inputs(folder, rng):
    tables.hourly(100_000, rng).to_csv(folder / "long.csv", index=False)
    tables.hourly_columns(80, 5000).to_csv(folder / "wide.csv", index=False)
    pd.Series(np.sin(np.arange(100_000) / 30), name="wave").to_csv(folder / "wave.csv", index=False)
    (folder / "images").mkdir()
    for number in range(1000):
        Image.fromarray(rng.random((100, 100)) < 0.5).save(folder / "images" / f"{number}.png")
    np.savetxt(folder / "graph.txt", rng.integers(1, 100_001, (500_000, 2)), "%d", header="100000 500000", comments="")
    features, labels = make_classification(100_000, n_informative=10, n_classes=5, random_state=0)
    pd.DataFrame(features.round(4)).add_prefix("x").assign(label=labels).to_csv(folder / "labels.csv", index=False)
    tables.daily_items(500, rng).to_csv(folder / "items.csv", index=False)
    tables.monthly_shops(100, 20).to_csv(folder / "shops.csv")
    write_planning_inputs(folder)


def write_planning_inputs(folder):
    daily = tables.daily_sales(500, 730)
    crossed = tables.monthly_shops(50, 40).reset_index()
    crossed["region"], crossed["size"] = crossed["shop"].str[-1], crossed["item"].str[-1]
    crossed["shop"], crossed["item"] = crossed["shop"].str[:-1], crossed["item"].str[:-1]
    files = {
        "daily": daily,
        "festivals": tables.shared_events(daily, 100),
        "promotions": tables.own_events(daily),
        "changes": pd.DataFrame(
            {"series": daily["unique_id"].unique(), "from": "2025-01", "to": "2025-01", "factor": 1.1}
        ),
        "weekly": tables.weekly_sales(1000, 156),
        "crossed": crossed,
        "orders": tables.orders(2_000_000),
    }
    for name, table in files.items():
        table.to_csv(folder / f"{name}.csv", index=False)


def main():
    print("| job | seconds | peak MB |\n|---|---|---|")
    jobs = {name: (COMMAND, line) for name, line in COMMANDS.items()}
    jobs |= {name: (SETUP + code, "") for name, code in MODELS.items()}
    failures = []
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder), np.random.default_rng(0))
        for name, (code, line) in jobs.items():
            try:
                cost = measure(CAP + code, line, folder=folder, timeout=MAX_SECONDS)
            except (RuntimeError, TimeoutExpired) as error:
                failures.append(error)
                print(f"| {name} | failed | |", flush=True)
            else:
                print(f"| {name} | {cost.seconds:.0f} | {cost.megabytes:.0f} |", flush=True)
    if failures:
        raise ExceptionGroup("Some jobs failed.", failures)
