#include "hub/http.h"

#include "hub/cache.h"
#include "progress.h"
#include "report.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACE " \t\r\n"

static bool set_token(http_client *client)
{
    const char *value = environment("HF_TOKEN");
    if (!value)
        return true;
    value += strspn(value, SPACE);
    const size_t length = strcspn(value, SPACE);
    if (value[length + strspn(value + length, SPACE)])
        return FAIL("HF_TOKEN has a space or a line break inside it");
    if (length == 0)
        return true;
    /* libcurl drops the token on a redirect to another host, port or scheme. */
    char *token = allocated(strndup(value, length));
    curl_easy_setopt(client->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(client->curl, CURLOPT_XOAUTH2_BEARER, token);
    free(token);
    return true;
}

static long timeout_seconds(void)
{
    const char *value = environment("HF_HUB_DOWNLOAD_TIMEOUT");
    const long seconds = value ? strtol(value, NULL, 10) : 0, hour = 3600;
    return seconds < 1 ? 30 : seconds < hour ? seconds : hour;
}

bool http_open(http_client *client, const char *id)
{
    const char *endpoint = environment("HF_ENDPOINT");
    *client = (http_client){.id = id};
    client->endpoint = allocated(strdup(endpoint ? endpoint : "https://huggingface.co"));
    for (size_t end = strlen(client->endpoint); end > 0 && client->endpoint[end - 1] == '/';)
        client->endpoint[--end] = '\0';
    const bool secure = strncasecmp(client->endpoint, "https://", 8) == 0;
    if (!secure && strncasecmp(client->endpoint, "http://", 7) != 0)
        return FAIL("HF_ENDPOINT must start with https:// or http://");

    CURL *curl = client->curl = curl_easy_init();
    if (!curl)
        return FAIL("libcurl failed to start");
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->error);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "saccade/" SACCADE_VERSION);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS,
                     (long)(CURLPROTO_HTTPS | (secure ? 0 : CURLPROTO_HTTP)));
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout_seconds());
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout_seconds());
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    if (environment("SSL_CERT_FILE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, environment("SSL_CERT_FILE"));
    return set_token(client);
}

void http_close(http_client *client)
{
    curl_easy_cleanup(client->curl);
    free(client->endpoint);
}

static CURLcode request(http_client *client, const char *revision, const char *name)
{
    char url[PATH_MAX];
    if (!format_path(url, "%s/%s/resolve/%s/%s", client->endpoint, client->id, revision, name))
        return CURLE_URL_MALFORMAT;
    client->error[0] = '\0';
    curl_easy_setopt(client->curl, CURLOPT_URL, url);
    return curl_easy_perform(client->curl);
}

static long last_status(const http_client *client)
{
    long status = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool fail_request(const http_client *client, const char *name, CURLcode code)
{
    if (code != CURLE_OK && code != CURLE_HTTP_RETURNED_ERROR)
        return FAIL("%s: %s", name, client->error[0] ? client->error : curl_easy_strerror(code));
    const long status = last_status(client);
    const char *meaning = "";
    if (status == 401 || status == 403)
        meaning = " (no such model, or one that needs a valid HF_TOKEN)";
    else if (status == 404)
        meaning = " (no such model or file)";
    else if (status == 429 || status >= 500)
        meaning = " (try again later)";
    return FAIL("%s: the hub answered HTTP %ld%s", name, status, meaning);
}

typedef struct {
    remote_file *file;
    bool linked; /* the ETag is the hub's own, which a CDN's must not replace */
    bool enough;
} description;

/* The value of header `name` without quotes or a weak ETag's mark; NULL on another line. */
static const char *header_value(char *line, const char *name)
{
    if (strncasecmp(line, name, strlen(name)) != 0)
        return NULL;
    char *value = line + strlen(name);
    value += strspn(value, SPACE);
    if (strncmp(value, "W/", 2) == 0)
        value += 2;
    value += *value == '"';
    value[strcspn(value, "\"" SPACE)] = '\0';
    return value;
}

static size_t read_header(char *bytes, size_t size, size_t count, void *user)
{
    description *found = user;
    remote_file *file = found->file;
    char line[256];
    snprintf(line, sizeof line, "%.*s", (int)(size * count), bytes);
    const char *value;
    if ((value = header_value(line, "X-Repo-Commit:")) && !file->commit[0]) {
        snprintf(file->commit, sizeof file->commit, "%s", value);
    } else if ((value = header_value(line, "X-Linked-ETag:")) && !found->linked) {
        snprintf(file->etag, sizeof file->etag, "%s", value);
        found->linked = true;
    } else if ((value = header_value(line, "ETag:")) && !found->linked) {
        snprintf(file->etag, sizeof file->etag, "%s", value);
    } else if ((value = header_value(line, "X-Linked-Size:")) && file->size < 0) {
        file->size = isdigit((unsigned char)*value) ? strtoll(value, NULL, 10) : -1;
    } else if (line[0] == '\r' || line[0] == '\n') {
        /* The hub describes a large file in its redirect, so the CDN need not be asked. */
        found->enough = found->linked && file->size >= 0 && file->commit[0];
    }
    return found->enough ? 0 : size * count;
}

bool http_describe(http_client *client, const char *revision, const char *name, bool required,
                   remote_file *file)
{
    *file = (remote_file){.name = name, .size = -1};
    description found = {.file = file};
    curl_easy_setopt(client->curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(client->curl, CURLOPT_HEADERFUNCTION, read_header);
    curl_easy_setopt(client->curl, CURLOPT_HEADERDATA, &found);
    const CURLcode code = request(client, revision, name);
    curl_easy_setopt(client->curl, CURLOPT_HEADERFUNCTION, NULL);
    curl_easy_setopt(client->curl, CURLOPT_HEADERDATA, NULL);

    const long status = last_status(client);
    /* A 404 after the hub has named the file's contents is a fault, not an absence. */
    if (status == 404 && !required && !found.linked)
        return true;
    if (found.enough ? status >= 400 : code != CURLE_OK || status != 200)
        return fail_request(client, name, found.enough ? CURLE_OK : code);
    if (file->size < 0) {
        curl_off_t length = -1;
        curl_easy_getinfo(client->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
        file->size = length;
    }
    file->exists = true;
    return true;
}

typedef struct {
    FILE *stream;
    int64_t received, expected;
    const char *fault;
} download;

static size_t write_body(char *bytes, size_t size, size_t count, void *user)
{
    download *body = user;
    body->received += (int64_t)(size * count);
    if (body->expected >= 0 && body->received > body->expected)
        body->fault = "the download is longer than the hub said";
    else if (fwrite(bytes, size, count, body->stream) != count)
        body->fault = strerror(errno);
    progress_update(body->received, body->expected);
    return body->fault ? 0 : size * count;
}

bool http_download(http_client *client, const char *revision, const remote_file *file, FILE *stream)
{
    download body = {.stream = stream, .expected = file->size};
    curl_easy_setopt(client->curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, write_body);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &body);
    progress_start("downloading", PROGRESS_BYTES);
    const CURLcode code = request(client, revision, file->name);
    progress_clear();
    if (body.fault)
        return FAIL("%s: %s", file->name, body.fault);
    if (code != CURLE_OK || last_status(client) != 200)
        return fail_request(client, file->name, code);
    if (body.received < body.expected)
        return FAIL("%s: the download was cut off after %lld of %lld bytes", file->name,
                    (long long)body.received, (long long)body.expected);
    return true;
}
