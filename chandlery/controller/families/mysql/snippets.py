"""Code snippets that show how to connect to MySQL. MariaDB uses the same drivers."""

from chandlery.contract.kinds.blueprint import Snippet
from chandlery.controller.families.shared.snippets import jdbc_snippet

# On Debian, `mysql` is MariaDB's client. Each of the two ignores the other's option.
TLS_VERIFY_FLAGS = ("--loose-ssl-mode=VERIFY_IDENTITY", "--loose-ssl-verify-server-cert")

_CLI = f"""\
mysql -h $host -P $port --protocol=TCP -u $username -p \\
  {" ".join(TLS_VERIFY_FLAGS)} \\
  --ssl-ca=$ca_file $database
"""

_PYTHON = """\
import os

import pymysql

connection = pymysql.connect(
    host="$host",
    port=$port,
    database="$database",
    user="$username",
    password=os.environ["MYSQL_PWD"],
    ssl_ca="$ca_file",
    ssl_verify_cert=True,
    ssl_verify_identity=True,
)
print(connection.get_server_info())
"""

_DJANGO = """\
import os

import pymysql

pymysql.install_as_MySQLdb()

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.mysql",
        "HOST": "$host",
        "PORT": $port,
        "NAME": "$database",
        "USER": "$username",
        "PASSWORD": os.environ["MYSQL_PWD"],
        "OPTIONS": {"ssl": {"ca": "$ca_file", "check_hostname": True}},
    }
}
"""

_SQLALCHEMY = """\
import os

from sqlalchemy import URL, create_engine, text

url = URL.create(
    "mysql+pymysql",
    host="$host",
    port=$port,
    database="$database",
    username="$username",
    password=os.environ["MYSQL_PWD"],
)
tls = {"ca": "$ca_file", "check_hostname": True}
with create_engine(url, connect_args={"ssl": tls}).connect() as connection:
    print(connection.scalar(text("SELECT version()")))
"""

_NODE = """\
import { readFileSync } from "node:fs";
import mysql from "mysql2/promise";

const connection = await mysql.createConnection({
  host: "$host",
  port: $port,
  database: "$database",
  user: "$username",
  password: process.env.MYSQL_PWD,
  ssl: { ca: readFileSync("$ca_file", "utf8"), verifyIdentity: true },
});
console.log((await connection.query("SELECT version()"))[0]);
await connection.end();
"""

_GO = """\
package main

import (
\t"crypto/tls"
\t"crypto/x509"
\t"database/sql"
\t"fmt"
\t"log"
\t"os"

\t"github.com/go-sql-driver/mysql"
)

func main() {
\tca, err := os.ReadFile("$ca_file")
\tif err != nil {
\t\tlog.Fatal(err)
\t}
\tconfig := mysql.NewConfig()
\tconfig.Net, config.Addr, config.DBName = "tcp", "$host:$port", "$database"
\tconfig.User, config.Passwd = "$username", os.Getenv("MYSQL_PWD")
\tconfig.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
\tconfig.TLS.RootCAs.AppendCertsFromPEM(ca)
\tconnector, err := mysql.NewConnector(config)
\tif err != nil {
\t\tlog.Fatal(err)
\t}
\tdb := sql.OpenDB(connector)
\tdefer db.Close()
\tvar version string
\tif err := db.QueryRow("SELECT version()").Scan(&version); err != nil {
\t\tlog.Fatal(err)
\t}
\tfmt.Println(version)
}
"""

CLI_SNIPPET = Snippet(title="mysql", template=_CLI)
DRIVER_SNIPPETS = [
    Snippet(title="Python", template=_PYTHON),
    Snippet(title="Django", template=_DJANGO),
    Snippet(title="SQLAlchemy", template=_SQLALCHEMY),
    Snippet(title="Node", template=_NODE),
    # MySQL's own driver reads a CA only from a keystore. MariaDB's reads PEM, and serves both.
    jdbc_snippet(
        "org.mariadb.jdbc:mariadb-java-client",
        "mariadb",
        "sslMode=verify-full&serverSslCert=$ca_file",
        "MYSQL_PWD",
    ),
    Snippet(title="Go", template=_GO),
]
