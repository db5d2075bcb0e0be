from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
