#include "ddalert/post.h"

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"

enum {
    REPLY_LIMIT = 256 * 1024,
    LONGEST_WAIT_SECONDS = 30,
    MOST_ATTEMPTS = 5,
    POLL_MILLISECONDS = 50,
};

#define FIRST_WAIT_SECONDS 0.5

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    struct dd_buf *reply = context;
    if (reply->length < REPLY_LIMIT)
        dd_buf_add_bytes(reply, bytes, size * count);
    return size * count;
}

static void add_header(struct post *post, const char *line)
{
    if (!(post->headers = curl_slist_append(post->headers, line)))
        dd_out_of_memory();
}

/* Redirects are not followed: they would carry the alert somewhere that nobody configured. */
static bool prepare(struct post *post, int64_t timeout_seconds)
{
    dd_auto_buf body = {0};
    dd_json_dump(&body, post->body, 0);
    add_header(post, "Content-Type: application/json; charset=utf-8");
    add_header(post, "Expect:");
    if (post->token) {
        dd_auto_free char *authorization = dd_format("Authorization: Bearer %s", post->token);
        add_header(post, authorization);
    }
    CURL *transfer = post->transfer = curl_easy_init();
    return transfer && !curl_easy_setopt(transfer, CURLOPT_URL, post->url) &&
           !curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, post->headers) &&
           !curl_easy_setopt(transfer, CURLOPT_COPYPOSTFIELDS, body.data) &&
           !curl_easy_setopt(transfer, CURLOPT_USERAGENT, "ddtools/" DD_VERSION) &&
           !curl_easy_setopt(transfer, CURLOPT_TIMEOUT, (long)timeout_seconds) &&
           !curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L) &&
           !curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, collect) &&
           !curl_easy_setopt(transfer, CURLOPT_WRITEDATA, &post->reply);
}

static void hang_up(const struct post_office *office, struct post *post)
{
    if (post->transfer)
        (void)curl_multi_remove_handle(office->transfers, post->transfer);
    curl_easy_cleanup(post->transfer);
    curl_slist_free_all(post->headers);
    dd_buf_free(&post->reply);
    post->transfer = NULL;
    post->headers = NULL;
}

static void give_up(const struct post_office *office, struct post *post)
{
    hang_up(office, post);
    dd_fail(&post->failure, "libcurl cannot run the request");
    post->outcome = POST_REFUSED;
}

static enum receipt judge(struct post *post, CURLcode code)
{
    long status = 0;
    if (code != CURLE_OK ||
        (code = curl_easy_getinfo(post->transfer, CURLINFO_RESPONSE_CODE, &status))) {
        dd_fail(&post->failure, "%s", curl_easy_strerror(code));
        bool is_lasting = code == CURLE_URL_MALFORMAT || code == CURLE_PEER_FAILED_VERIFICATION;
        return is_lasting ? RECEIPT_REFUSED : RECEIPT_TRY_AGAIN;
    }
    if (status / 100 != 2) {
        dd_fail(&post->failure, "HTTP status %ld", status);
        return status >= 500 || status == 408 || status == 429 ? RECEIPT_TRY_AGAIN
                                                               : RECEIPT_REFUSED;
    }
    json_auto_t *reply = json_loads(dd_buf_text(&post->reply), 0, NULL);
    return post->service->judge(reply, &post->failure);
}

/* A service that says when to come back is alive, so that uses up no attempt at first. */
static void schedule_retry(struct post *post, CURLcode code)
{
    curl_off_t asked = 0;
    if (curl_easy_getinfo(post->transfer, CURLINFO_RETRY_AFTER, &asked))
        asked = 0;
    double backoff = FIRST_WAIT_SECONDS * post->attempts_made;
    post->due = dd_clock() + (asked > 0 ? (double)asked : backoff);
    if (asked > LONGEST_WAIT_SECONDS)
        dd_wrap(&post->failure, "told to wait for over %d seconds", LONGEST_WAIT_SECONDS);
    if (asked > LONGEST_WAIT_SECONDS || (asked > 0 && post->attempts_made >= MOST_ATTEMPTS))
        post->outcome = POST_STALLED;
    else if (asked <= 0 && --post->attempts_left == 0)
        post->outcome = code == CURLE_OPERATION_TIMEDOUT ? POST_STALLED : POST_UNAVAILABLE;
}

static void settle(const struct post_office *office, struct post *post, CURLcode code)
{
    enum receipt receipt = judge(post, code);
    post->attempts_made++;
    if (receipt == RECEIPT_TRY_AGAIN)
        schedule_retry(post, code);
    else
        post->outcome = receipt == RECEIPT_TAKEN ? POST_DELIVERED : POST_REFUSED;
    hang_up(office, post);
}

/* Starts the attempts that are due, and returns whether any post is still pending. */
static bool launch(const struct post_office *office, struct post *posts, size_t count)
{
    bool pending = false;
    for (struct post *post = posts; post < posts + count; post++) {
        if (post->outcome == POST_PENDING && !post->transfer && post->due <= dd_clock() &&
            (!prepare(post, office->timeout_seconds) ||
             curl_multi_add_handle(office->transfers, post->transfer)))
            give_up(office, post);
        pending = pending || post->outcome == POST_PENDING;
    }
    return pending;
}

static bool make_progress(const struct post_office *office, struct post *posts, size_t count)
{
    int left = 0;
    if (curl_multi_poll(office->transfers, NULL, 0, POLL_MILLISECONDS, NULL) ||
        curl_multi_perform(office->transfers, &left))
        return false;
    for (const CURLMsg *done = NULL; (done = curl_multi_info_read(office->transfers, &left));) {
        const CURLMsg news = *done; /* settling frees it */
        for (struct post *post = posts; post < posts + count; post++)
            if (post->transfer == news.easy_handle)
                settle(office, post, news.data.result);
    }
    return true;
}

void post_all(struct post_office *office, struct post *posts, size_t count)
{
    if (!office->transfers && count && curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
        office->transfers = curl_multi_init();
    while (launch(office, posts, count) && make_progress(office, posts, count))
        continue;
    for (struct post *post = posts; post < posts + count; post++)
        if (post->outcome == POST_PENDING)
            give_up(office, post);
}

void post_office_close(struct post_office *office)
{
    if (!office->transfers)
        return;
    (void)curl_multi_cleanup(office->transfers); /* fails only for a bad handle */
    curl_global_cleanup();
}
