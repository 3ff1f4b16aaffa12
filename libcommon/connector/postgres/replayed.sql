-- $1 comes from position.sql. A server that is not in recovery can only say that it is that server.
SELECT CASE WHEN split_part($1, ' ', 1) = '0/0' THEN 1
            WHEN pg_is_in_recovery() THEN (pg_last_wal_replay_lsn() >= split_part($1, ' ', 1)::pg_lsn)::int
            WHEN split_part($1, ' ', 2) = date_part('epoch', pg_postmaster_start_time())::text THEN 1 END
