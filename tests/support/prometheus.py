"""The chart's alerts as a rule file, and a real Prometheus on loopback."""

import contextlib
import http.client
import json
import subprocess
from urllib.parse import urlencode

import yaml

from tests.support.generated import render_chart
from tests.support.installation import objects_in
from tests.support.tools import eventually, free_port, tool


def alert_groups(*settings):
    objects = objects_in(render_chart(*(f"--set={each}" for each in ("monitoring.alerts=true", *settings))))
    return [group for each in objects if each["kind"] == "PrometheusRule" for group in each["spec"]["groups"]]


class Prometheus(contextlib.ExitStack):
    def __init__(self, folder, scrape_configs, groups):
        super().__init__()
        self._port = free_port()
        timing = {"scrape_interval": "2s", "scrape_timeout": "2s", "evaluation_interval": "1s"}
        settings = {"global": timing, "scrape_configs": scrape_configs, "rule_files": ["rules.yaml"]}
        (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
        (folder / "rules.yaml").write_text(yaml.safe_dump({"groups": groups}))
        command = [tool("prometheus"), f"--web.listen-address=127.0.0.1:{self._port}"]
        with open(folder / "prometheus.log", "wb") as log:
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)

    def __enter__(self):
        try:
            eventually(lambda: self._get("/-/ready")[0] == 200, 90)
        except BaseException:
            self.close()
            raise
        return self

    def _get(self, path):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()

    def query(self, expression):
        """The labels and the value of each series."""
        status, body = self._get("/api/v1/query?" + urlencode({"query": expression}))
        assert status == 200, (expression, body)
        return [(each["metric"], float(each["value"][1])) for each in json.loads(body)["data"]["result"]]
