from pathlib import Path

from adda_adapter.conformance import AdapterConformance

DATA = Path(__file__).with_name("data")
COORDINATES = {
    "attenuation": {
        "value": 31,
        "unit": "dB",
        "estimator": "mean, with the range",
        "sample_count": 3,
        "interval": [30, 32],
    }
}


class TestSpice(AdapterConformance):
    name = "spice"
    native, coordinates = DATA / "sound.json", COORDINATES
    native_without_measurements = DATA / "empty.json"
    native_without_revision = DATA / "unpinned.json"
    native_with_failures = DATA / "failed.json"
    environment = DATA.parents[1] / "environment"
    policy, failing_policy, tasks = str(DATA / "policy.json"), str(DATA / "cut_off.json"), ("easy", "hard")
