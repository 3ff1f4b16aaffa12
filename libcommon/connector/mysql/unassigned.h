/* A phrase that the ODBC connector needs too. */
#ifndef DD_MYSQL_UNASSIGNED_H
#define DD_MYSQL_UNASSIGNED_H

#define MY_CONVERTED "CONVERT($1 USING utf8mb4)"

/*
 * The text of $1 in UTF-8; or DD_UNASSIGNED and its hex, if it has bytes that its charset leaves
 * unassigned. CONVERT makes a ? of those, and so leaves fewer other characters. From two charsets
 * it makes U+FFFD.
 */
#define MY_CHECKED_TEXT                                                                            \
    "IF(LOCATE('?', " MY_CONVERTED ") > 0"                                                         \
    " AND CHAR_LENGTH(REPLACE(" MY_CONVERTED ", '?', '')) < CHAR_LENGTH(REPLACE($1, '?', ''))"     \
    " OR CHARSET($1) IN ('big5', 'tis620')"                                                        \
    " AND LOCATE(x'EFBFBD', CAST(" MY_CONVERTED " AS BINARY)) > 0,"                                \
    " CONVERT(UNHEX(CONCAT('EFBFBF', HEX(HEX($1)))) USING utf8mb4), " MY_CONVERTED ")"

#endif
