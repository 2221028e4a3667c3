from clinvar_gkm.progress import progress


def test_stage_outlives_a_prefect_server_that_stops_taking_progress(prefect_api, failing_proxy, monkeypatch):
    from clinvar_gkm.tasks.progress import progress_artifacts
    from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    monkeypatch.setattr("clinvar_gkm.progress.SECONDS_BETWEEN_LINES", 0)
    proxy = failing_proxy(prefect_api)
    settings = {PREFECT_API_URL: f"{proxy.url}/api", PREFECT_CLIENT_MAX_RETRIES: 0}
    with temporary_settings(settings), progress_artifacts(), progress("Step", 3) as advance:
        advance(1)
        assert proxy.requests
        proxy.fail("lost request", times=100)
        advance(1)
        tried = proxy.struck
        advance(1)
    assert proxy.struck == tried > 0
