/* The vault's password, by Ansible's rules: a file's contents, or an executable's output. */
#ifndef DDCONF_PASSWORD_H
#define DDCONF_PASSWORD_H

#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"

/* Fails when `path` is NULL or the password is empty. */
int vault_password_fetch(const char *path, struct dd_buf *password, struct dd_error *err);

#endif
