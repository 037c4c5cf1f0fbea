"""Everything that `serve` does on a schedule, and how often."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from datetime import UTC, timedelta
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.job import Job
from apscheduler.schedulers.background import BackgroundScheduler

from denyline.notify.heartbeat import Heartbeat
from denyline.notify.routing import critical_destinations
from denyline.notify.store_alarm import StoreAlarm
from denyline.service import digest_schedule, discovery
from denyline.service.runtime import Runtime
from denyline.service.targets import login_of
from denyline.service.watch import Watch
from denyline.settings import Account
from denyline_core.common.errors import DenylineError
from denyline_core.common.times import utc_now
from denyline_core.common.words import count
from denyline_ingest.aws.failures import AWS_ERRORS, explain
from denyline_ingest.aws.rate import StoppedError
from denyline_ingest.aws.target import Target
from denyline_queries.tables import clusters, sources
from denyline_queries.upkeep import retention, retiring
from denyline_web.services import ArchiveRequest

log = logging.getLogger(__name__)

# Threads are made as needed. There must be enough that an account which hangs takes none from the others.
MAX_THREADS = 600
MAX_BACKFILLS = 3
SELF_CHECK_SECONDS = 5
DELIVERY_SECONDS = 1
RECOVERY_SECONDS = 1
DIGEST_CHECK_SECONDS = 15
DISCOVERY_SECONDS = 600
CLUSTER_READ_SECONDS = 600
RETENTION_SECONDS = 3600
RELEASE_MEMORY_SECONDS = 30
# A job that keeps failing is logged no more often than this.
REPEAT_ERROR_SECONDS = 60


class Scheduler:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.settings = runtime.settings
        self._jobs = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(MAX_THREADS), "backfill": ThreadPoolExecutor(MAX_BACKFILLS)},
            # By default a run that is one second late is dropped.
            job_defaults={"coalesce": True, "max_instances": 1, "misfire_grace_time": None},
            timezone=UTC,
        )
        self._last_self_check = time.monotonic()
        self._heartbeat = Heartbeat(self.settings.heartbeat_url.get_secret_value(), runtime.store)
        self._store_alarms = [StoreAlarm(runtime.couriers[name]) for name in critical_destinations(self.settings)]
        self._jobs_by_cluster: dict[str, list[Job]] = {}
        self._configured: set[str] = set()
        # What each `[[discover]]` table last found, by its place in the settings.
        self._discovered: dict[int, set[str]] = {}
        # Two accounts that are discovered at once must not take the same alias.
        self._discovering = threading.Lock()

    def start(self, targets: Sequence[Target]) -> None:
        self._drop_old_destinations()
        poll_seconds = self.settings.poll_seconds
        # Many clusters are spread over one round of polls. A few all start soon.
        stagger = poll_seconds / max(len(targets), 30)
        for number, target in enumerate(targets):
            self._configured.add(self._watch(target, delay=number * stagger))
        self._unwatch_the_rest()
        for number, account in enumerate(self.settings.discover):
            self._every(DISCOVERY_SECONDS, partial(self._discover, number, account))
        for courier in self.runtime.couriers.values():
            self._every(DELIVERY_SECONDS, courier.deliver)
        for alarm in self._store_alarms:
            self._every(DELIVERY_SECONDS, alarm.announce)
        if self.settings.heartbeat_url:
            self._every(DELIVERY_SECONDS, self._heartbeat.send_if_due)
        self._every(RECOVERY_SECONDS, partial(self.runtime.store.try_to_recover, calm_seconds=2 * poll_seconds))
        self._every(RELEASE_MEMORY_SECONDS, partial(self.runtime.store.release_memory, wait_seconds=2))
        self._every(SELF_CHECK_SECONDS, self._check_self)
        self._every(min(poll_seconds, DIGEST_CHECK_SECONDS), self._send_digest_if_due)
        self._every(RETENTION_SECONDS, self._archive_and_apply_retention, delay=120)
        self.runtime.scheduler_problem = self.problem
        self._jobs.start()

    def stop(self, wait_seconds: float) -> bool:
        """Returns whether every job has ended. One that is waiting on the network may not have."""
        self.runtime.aws.stopping.set()
        if not self._jobs.running:
            return True
        shutdown = threading.Thread(target=self._jobs.shutdown, daemon=True)
        shutdown.start()
        shutdown.join(wait_seconds)
        return not shutdown.is_alive()

    def problem(self) -> str | None:
        is_stuck = time.monotonic() - self._last_self_check > 6 * SELF_CHECK_SECONDS
        if is_stuck or not self._jobs.running:
            return "The scheduler is not running."
        return None

    def _check_self(self) -> None:
        if self.runtime.store.needs_reopening:
            for alarm in self._store_alarms:
                alarm.announce()
            # Stopping lets a supervisor start us again.
            os.kill(os.getpid(), signal.SIGTERM)
        self._last_self_check = time.monotonic()

    def _drop_old_destinations(self) -> None:
        with self.runtime.store.write() as db:
            unsent = retiring.drop_other_destinations(db, list(self.runtime.couriers))
        if unsent:
            log.warning("Dropped %s for destinations that left the settings.", count(unsent, "waiting message"))

    def _watch(self, target: Target, delay: float = 0) -> str:
        """Returns the cluster's name in the store."""
        member = self.runtime.fleet.join(target)
        alias = member.collector.alias
        if alias in self._jobs_by_cluster:
            return alias
        watch = Watch(member, self.settings)
        with self.runtime.store.write() as db:
            clusters.watch(db, alias)
            clusters.label(db, alias, target.labels)
            if not target.read_cluster:
                # A read that failed before reading was turned off must not stay a gap for ever.
                sources.forget_attempts(db, alias, sources.KUBERNETES)
        self._jobs_by_cluster[alias] = self._schedule(watch, target, delay)
        return alias

    def _schedule(self, watch: Watch, target: Target, delay: float) -> list[Job]:
        poll_seconds = self.settings.poll_seconds
        jobs = [
            self._every(poll_seconds, partial(self._poll, watch), delay),
            self._every(2 * poll_seconds, watch.pull_eks, delay),
            self._every(2 * poll_seconds, watch.pull_details, delay),
            self._every(10 * poll_seconds, watch.pull_trail, delay),
            self._every(10 * poll_seconds, watch.backfill, delay, executor="backfill"),
        ]
        if target.read_cluster:
            jobs.append(self._every(CLUSTER_READ_SECONDS, watch.read_cluster, delay))
        if self.runtime.couriers:
            jobs.append(self._every(2 * poll_seconds, watch.check_freshness, delay + poll_seconds))
        return jobs

    def _poll(self, watch: Watch) -> None:
        was_good = watch.poll()
        if was_good:
            self._heartbeat.note_good_poll()

    def _unwatch_the_rest(self) -> None:
        """Only once every account has answered: a cluster must not look retired because a listing was refused."""
        if len(self._discovered) < len(self.settings.discover):
            return
        wanted = self._configured.union(*self._discovered.values())
        for alias in self._jobs_by_cluster.keys() - wanted:
            for job in self._jobs_by_cluster.pop(alias):
                job.remove()
            self.runtime.fleet.unwatch(alias)
        with self.runtime.store.write() as db:
            for alias in retiring.unwatch_others(db, sorted(wanted), utc_now()):
                log.warning("%s is no longer watched.", alias)

    def _discover(self, number: int, account: Account) -> None:
        login = " ".join(part for part in (account.role, account.profile, account.region) if part)
        failure = ""
        try:
            found = discovery.cluster_arns(self.runtime.aws, account)
            with self._discovering:
                self._discovered[number] = {self._watch_discovered(cluster_arn, account) for cluster_arn in found}
                self._unwatch_the_rest()
        except AWS_ERRORS as error:
            failure = f"Cannot list the clusters of {login or 'the default login'}: {explain(error, login_of(account))}"
            log.warning("%s", failure)
        self._show_as_gap(sources.DISCOVERY, login, failure)

    def _watch_discovered(self, cluster_arn: str, account: Account) -> str:
        return self._watch(discovery.target_for(cluster_arn, account, self.runtime.store, self.settings))

    def _send_digest_if_due(self) -> None:
        digest_schedule.send_if_due(self.runtime.store, self.settings, utc_now())

    def _archive_and_apply_retention(self) -> None:
        """If the archive fails, retention waits, so that no day is thinned before it is safe."""
        if self.settings.archive_to:
            try:
                self.runtime.archive(ArchiveRequest(), owner=True)
            except DenylineError as error:
                self._show_as_gap("archive", "", f"{error} Retention is waiting for it.")
                return
        self._show_as_gap("archive", "", failure="")
        routine = timedelta(days=self.settings.routine_days)
        evidence = timedelta(days=self.settings.evidence_days)
        retention.apply(self.runtime.store, utc_now(), routine, evidence)

    def _show_as_gap(self, source: str, subject: str, failure: str) -> None:
        """The gap belongs to no one cluster. With no failure, it is taken down."""
        with self.runtime.store.write() as db:
            sources.set_notice(db, "", source, subject, utc_now(), failure)

    def _every(self, seconds: float, work: Callable[[], object], delay: float = 0, executor: str = "default") -> Job:
        first_run = utc_now() + timedelta(seconds=delay)
        run = logging_failures(work)
        return self._jobs.add_job(run, "interval", seconds=seconds, next_run_time=first_run, executor=executor)


def logging_failures(work: Callable[[], object]) -> Callable[[], None]:
    quiet_until = 0.0

    def run() -> None:
        nonlocal quiet_until
        try:
            work()
        except StoppedError:
            pass  # We are shutting down.
        except DenylineError as error:
            if time.monotonic() >= quiet_until:
                log.error("%s", error)
                quiet_until = time.monotonic() + REPEAT_ERROR_SECONDS
        else:
            quiet_until = 0.0

    return run
