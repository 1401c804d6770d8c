"""How to connect to Valkey."""

from chandlery.contract.kinds.blueprint import Snippet

_CLI = """\
valkey-cli -h $host -p $port --tls --cacert $ca_file \\
  --user $username --askpass
"""
_PYTHON = """\
import os

import redis

cache = redis.Redis(
    host="$host",
    port=$port,
    username="$username",
    password=os.environ["VALKEY_PASSWORD"],
    ssl=True,
    ssl_ca_certs="$ca_file",
)
print(cache.ping())
"""

_DJANGO = """\
import os

CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": "rediss://$host:$port",
        "OPTIONS": {
            "username": "$username",
            "password": os.environ["VALKEY_PASSWORD"],
            "ssl_ca_certs": "$ca_file",
        },
    }
}
"""

_NODE = """\
import { readFileSync } from "node:fs";
import { createClient } from "redis";

const cache = createClient({
  url: "rediss://$host:$port",
  username: "$username",
  password: process.env.VALKEY_PASSWORD,
  socket: { tls: true, ca: readFileSync("$ca_file", "utf8") },
});
await cache.connect();
console.log(await cache.ping());
await cache.close();
"""

_GO = """\
package main

import (
\t"context"
\t"crypto/tls"
\t"crypto/x509"
\t"fmt"
\t"log"
\t"os"

\t"github.com/redis/go-redis/v9"
)

func main() {
\tca, err := os.ReadFile("$ca_file")
\tif err != nil {
\t\tlog.Fatal(err)
\t}
\troots := x509.NewCertPool()
\troots.AppendCertsFromPEM(ca)
\tcache := redis.NewClient(&redis.Options{
\t\tAddr:      "$host:$port",
\t\tUsername:  "$username",
\t\tPassword:  os.Getenv("VALKEY_PASSWORD"),
\t\tTLSConfig: &tls.Config{RootCAs: roots},
\t})
\tdefer cache.Close()
\tanswer, err := cache.Ping(context.Background()).Result()
\tif err != nil {
\t\tlog.Fatal(err)
\t}
\tfmt.Println(answer)
}
"""

SNIPPETS = [
    Snippet(title="valkey-cli", template=_CLI),
    Snippet(title="Python", template=_PYTHON),
    Snippet(title="Django", template=_DJANGO),
    Snippet(title="Node", template=_NODE),
    Snippet(title="Go", template=_GO),
]
