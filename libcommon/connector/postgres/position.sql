-- How far the log has gone, in bytes. A standby that has lost its own upstream gives a position that
-- can never be reached, since it does not know.
SELECT CASE WHEN to_regproc('aurora_version') IS NOT NULL THEN '0/0'
            WHEN NOT pg_is_in_recovery() THEN pg_current_wal_flush_lsn()
            WHEN EXISTS (SELECT FROM pg_stat_wal_receiver) THEN pg_last_wal_receive_lsn()
            ELSE '7FFFFFFF/FFFFFFFF' END - '0/0'
