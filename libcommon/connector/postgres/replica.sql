-- A standby is behind if it has WAL left to replay, and stopped if it has lost the server that it streamed from.
-- One that only ever restored from an archive cannot tell. Aurora's readers share the writer's
-- storage, and refuse these functions. Without pg_read_all_stats the receiver shows only its pid.
SELECT CASE WHEN pg_last_wal_receive_lsn() IS NULL AND pg_last_xact_replay_timestamp() IS NULL THEN 'unknown'
            WHEN pid IS NULL OR status <> 'streaming' THEN 'stopped'
            WHEN pg_last_wal_replay_lsn() >= pg_last_wal_receive_lsn() THEN 'current'
            ELSE 'behind' END,
       (date_part('epoch', pg_last_xact_replay_timestamp()) * 1000000)::bigint,
       -- With no timeout the receiver never asks an idle sender for a sign of life.
       CASE WHEN current_setting('wal_receiver_timeout') <> '0'
            THEN (date_part('epoch', last_msg_send_time) * 1000000)::bigint END,
       CASE WHEN pid IS NOT NULL AND status IS NULL THEN 'pg_read_all_stats' END
FROM (SELECT WHERE pg_is_in_recovery() AND to_regproc('aurora_version') IS NULL OFFSET 0) AS standby
LEFT JOIN LATERAL (SELECT * FROM pg_stat_wal_receiver) AS receiver ON true
