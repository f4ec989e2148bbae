/* Requests to the hub. */
#ifndef SACCADE_COMMAND_HTTP_H
#define SACCADE_COMMAND_HTTP_H

/* Ubuntu 22.04's libcurl lacks what replaced CURLOPT_REDIR_PROTOCOLS, and later ones keep both. */
#define CURL_DISABLE_DEPRECATION

#include <curl/curl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    CURL *curl;
    const char *id;
    char *endpoint;
    char error[CURL_ERROR_SIZE];
} http_client;

/* What the hub says of a file. The texts are as it sent them, and may be empty. */
typedef struct {
    const char *name;
    bool exists;
    char commit[256], etag[256];
    int64_t size; /* -1 if unknown */
} remote_file;

/* Reads the environment. Close the client whether or not it opened. */
bool http_open(http_client *client, const char *id);
void http_close(http_client *client);

/* A file that is not `required` may be missing. */
bool http_describe(http_client *client, const char *revision, const char *name, bool required,
                   remote_file *file);
bool http_download(http_client *client, const char *revision, const remote_file *file,
                   FILE *stream);

#endif
