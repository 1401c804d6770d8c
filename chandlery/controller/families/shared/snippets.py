"""Snippets that several families have in the same form."""

from chandlery.contract.kinds.blueprint import Snippet


def jdbc_snippet(artifact: str, scheme: str, tls_options: str, password_variable: str) -> Snippet:
    template = f"""\
// Needs {artifact} on the class path.
import java.sql.DriverManager;

public class Connect {{
  public static void main(String[] args) throws Exception {{
    var url = "jdbc:{scheme}://$host:$port/$database"
        + "?{tls_options}";
    var password = System.getenv("{password_variable}");
    try (var connection = DriverManager.getConnection(url, "$username", password)) {{
      System.out.println(connection.getMetaData().getDatabaseProductVersion());
    }}
  }}
}}
"""
    return Snippet(title="JDBC", template=template)
