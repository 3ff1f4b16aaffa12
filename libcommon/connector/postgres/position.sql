-- The position, and the server's start as its name. A standby that has lost its own upstream gives
-- a position that can never be replayed, since it does not know how far the log has gone.
SELECT CASE WHEN to_regproc('aurora_version') IS NOT NULL THEN '0/0'
            WHEN NOT pg_is_in_recovery() THEN pg_current_wal_flush_lsn()
            WHEN EXISTS (SELECT FROM pg_stat_wal_receiver) THEN pg_last_wal_receive_lsn()
            ELSE 'FFFFFFFF/FFFFFFFF' END || ' ' || date_part('epoch', pg_postmaster_start_time())
