"""S3, and an Athena that runs its queries on DuckDB."""

import tempfile
from pathlib import Path

import duckdb

from tests.fake_aws.wire import RefusalError, Reply, as_json, xml


class Storage:
    def __init__(self):
        self.objects = {}
        self._results = []

    def s3(self, call, request):
        bucket, _, key = request["path"].strip("/").partition("/")
        if call == "PUT":
            self.objects[bucket, key] = request["body"]
            return Reply(b"")
        if key:
            if (bucket, key) not in self.objects:
                raise RefusalError("NoSuchKey", status=404)
            return Reply(self.objects[bucket, key])
        keys = sorted(k for b, k in self.objects if b == bucket and k.startswith(request.get("prefix", "")))
        return Reply(
            f"<ListBucketResult>{''.join(xml({'Contents': {'Key': key}}) for key in keys)}</ListBucketResult>".encode()
        )

    def athena(self, call, request):
        if call == "StartQueryExecution":
            self._results.append(self._run(request["QueryString"]))
            return as_json({"QueryExecutionId": str(len(self._results) - 1)})
        if call == "GetQueryExecution":
            return as_json({"QueryExecution": {"Status": {"State": "SUCCEEDED"}}})
        rows, start = self._results[int(request["QueryExecutionId"])], int(request.get("NextToken", 0))
        page = [{"Data": [{"VarCharValue": str(cell)} for cell in row]} for row in rows[start : start + 5]]
        return as_json({"ResultSet": {"Rows": page}} | ({"NextToken": str(start + 5)} if start + 5 < len(rows) else {}))

    def _run(self, statement):
        with tempfile.TemporaryDirectory() as folder, duckdb.connect() as db:
            for (_, key), body in self.objects.items():
                Path(folder, key).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, key).write_bytes(body)
            db.execute("CREATE SCHEMA denyline")
            for table in ("events", "incidents"):
                files = f"'{folder}/**/{table}.parquet', hive_partitioning = true, hive_types_autocast = false"
                db.execute(f"CREATE VIEW denyline.{table} AS FROM read_parquet({files})")
            result = db.execute(statement)
            return [[column[0] for column in result.description], *result.fetchall()]
