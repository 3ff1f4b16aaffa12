-- A standby that streams and has replayed all it received is current, however old its last commit.
-- Aurora's readers share the writer's storage, and refuse these functions.
SELECT CASE
    WHEN NOT pg_catalog.pg_is_in_recovery() OR pg_catalog.to_regproc('aurora_version') IS NOT NULL THEN NULL
    WHEN pg_catalog.pg_last_wal_replay_lsn() >= pg_catalog.pg_last_wal_receive_lsn()
         AND EXISTS (SELECT FROM pg_catalog.pg_stat_wal_receiver) THEN NULL
    ELSE coalesce(floor(date_part('epoch', pg_catalog.pg_last_xact_replay_timestamp()))::bigint,
                  CASE WHEN pg_catalog.pg_last_wal_receive_lsn() IS NOT NULL THEN 0 END)
END
