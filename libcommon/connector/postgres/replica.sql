-- How far a standby has come, or the subscriptions that fill the table `subject`, or any table if
-- that is NULL or a view. It gives the one that is worst off, or no row. Its `applied` is a position
-- in the log of the primary or the publisher.
WITH RECURSIVE family (member) AS (
    SELECT subject UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member
), patience AS (
    -- A receiver asks an idle sender for a sign of life after half of this, and gives up after all.
    SELECT nullif(current_setting('wal_receiver_timeout'), '0')::interval AS timeout
), feeds AS (
    -- One that only ever restored from an archive cannot tell. Aurora's readers share the writer's
    -- storage, and refuse these functions. Without pg_read_all_stats the receiver shows only its pid.
    SELECT CASE WHEN pg_last_wal_receive_lsn() IS NULL AND pg_last_xact_replay_timestamp() IS NULL THEN 'unknown'
                WHEN pid IS NULL OR status <> 'streaming' THEN 'stopped'
                WHEN pg_last_wal_replay_lsn() >= greatest(pg_last_wal_receive_lsn(), latest_end_lsn) THEN 'current'
                WHEN pg_is_wal_replay_paused() THEN 'stopped'
                ELSE 'behind' END AS state,
           pg_last_xact_replay_timestamp() AS last_commit, last_msg_send_time AS sent,
           last_msg_receipt_time AS received, pg_last_wal_replay_lsn() - '0/0' AS applied, true AS is_standby,
           CASE WHEN pid IS NOT NULL AND status IS NULL THEN 'pg_read_all_stats' END AS lacks
    FROM (SELECT WHERE pg_is_in_recovery() AND to_regproc('aurora_version') IS NULL OFFSET 0) AS standby
    LEFT JOIN LATERAL (SELECT * FROM pg_stat_wal_receiver) AS receiver ON true
    UNION ALL
    -- A publisher that has sent everything says so, which sets latest_end_time. It may skip that if
    -- the answer came first, so a worker that has since been idle is current too.
    SELECT CASE WHEN worker.count = 0 THEN 'stopped'
                WHEN srsubstate NOT IN ('r', 's') OR worker.applied IS NULL THEN 'behind'
                WHEN sent <= told_of_end THEN 'current'
                WHEN received > now() - interval '0.5s' OR EXISTS (SELECT FROM pg_locks WHERE pid = worker.pid) THEN 'behind'
                ELSE 'current' END,
           NULL, sent, received, CASE WHEN srsubstate IN ('r', 's') THEN worker.applied END, false, NULL
    FROM (SELECT DISTINCT srsubid, srsubstate FROM pg_subscription_rel
          WHERE NOT pg_is_in_recovery()
            AND (subject IS NULL OR srrelid IN (TABLE family)
                 OR srrelid IN (SELECT inhparent FROM pg_inherits WHERE inhrelid = subject)
                 OR EXISTS (SELECT FROM pg_class WHERE oid = subject AND relkind = 'v'))) AS subscribed,
    LATERAL (SELECT count(pid), min(pid) AS pid, max(latest_end_time) AS told_of_end,
                    max(last_msg_send_time) AS sent, max(last_msg_receipt_time) AS received,
                    max(received_lsn - '0/0') AS applied
             FROM pg_stat_subscription WHERE subid = srsubid AND relid IS NULL) AS worker
)
SELECT judged.state, last_commit, lacks, is_standby, applied,
       CASE WHEN timeout IS NOT NULL THEN coalesce(sent, now() - timeout) END AS last_heard
FROM feeds, patience,
LATERAL (SELECT CASE WHEN state = 'current' AND received < now() - timeout / 2 - interval '5s' THEN 'behind'
                     ELSE state END) AS judged (state)
ORDER BY array_position(ARRAY['stopped', 'behind'], judged.state), applied
LIMIT 1
