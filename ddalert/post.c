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

static void end_transfer(const struct http_client *client, struct post *post)
{
    if (post->transfer)
        (void)curl_multi_remove_handle(client->transfers, post->transfer);
    curl_easy_cleanup(post->transfer);
    curl_slist_free_all(post->headers);
    dd_buf_free(&post->reply);
    post->transfer = NULL;
    post->headers = NULL;
}

static void give_up(const struct http_client *client, struct post *post)
{
    end_transfer(client, post);
    dd_fail(&post->failure, "libcurl cannot run the request");
    post->outcome = POST_REFUSED;
}

static enum reply_verdict judge(struct post *post, CURLcode code)
{
    long status = 0;
    if (code != CURLE_OK ||
        (code = curl_easy_getinfo(post->transfer, CURLINFO_RESPONSE_CODE, &status))) {
        dd_fail(&post->failure, "%s", curl_easy_strerror(code));
        bool is_lasting = code == CURLE_URL_MALFORMAT || code == CURLE_PEER_FAILED_VERIFICATION;
        return is_lasting ? REPLY_REFUSED : REPLY_TRY_AGAIN;
    }
    if (status / 100 != 2) {
        dd_fail(&post->failure, "HTTP status %ld", status);
        return status >= 500 || status == 408 || status == 429 ? REPLY_TRY_AGAIN : REPLY_REFUSED;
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

static void finish_attempt(const struct http_client *client, struct post *post, CURLcode code,
                           struct post_listener listener)
{
    enum reply_verdict verdict = judge(post, code);
    post->attempts_made++;
    if (verdict == REPLY_TRY_AGAIN)
        schedule_retry(post, code);
    else
        post->outcome = verdict == REPLY_TAKEN ? POST_DELIVERED : POST_REFUSED;
    if (post->outcome == POST_DELIVERED)
        listener.delivered(post, listener.context);
    end_transfer(client, post);
}

/* Starts the attempts that are due, and returns whether any post is still pending. */
static bool start_due_attempts(const struct http_client *client, struct post *posts, size_t count)
{
    bool pending = false;
    for (struct post *post = posts; post < posts + count; post++) {
        if (post->outcome == POST_PENDING && !post->transfer && post->due <= dd_clock() &&
            (!prepare(post, client->timeout_seconds) ||
             curl_multi_add_handle(client->transfers, post->transfer)))
            give_up(client, post);
        pending = pending || post->outcome == POST_PENDING;
    }
    return pending;
}

static bool make_progress(const struct http_client *client, struct post *posts, size_t count,
                          struct post_listener listener)
{
    int left = 0;
    if (client->while_waiting)
        client->while_waiting(client->context);
    if (curl_multi_poll(client->transfers, NULL, 0, POLL_MILLISECONDS, NULL) ||
        curl_multi_perform(client->transfers, &left))
        return false;
    for (const CURLMsg *done = NULL; (done = curl_multi_info_read(client->transfers, &left));) {
        const CURLMsg news = *done; /* ending the transfer frees it */
        for (struct post *post = posts; post < posts + count; post++)
            if (post->transfer == news.easy_handle)
                finish_attempt(client, post, news.data.result, listener);
    }
    return true;
}

void post_all(struct http_client *client, struct post *posts, size_t count,
              struct post_listener listener)
{
    if (!client->transfers && count && curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
        client->transfers = curl_multi_init();
    while (start_due_attempts(client, posts, count) &&
           make_progress(client, posts, count, listener))
        continue;
    for (struct post *post = posts; post < posts + count; post++)
        if (post->outcome == POST_PENDING)
            give_up(client, post);
}

void http_client_close(struct http_client *client)
{
    if (!client->transfers)
        return;
    (void)curl_multi_cleanup(client->transfers); /* fails only for a bad handle */
    curl_global_cleanup();
}
