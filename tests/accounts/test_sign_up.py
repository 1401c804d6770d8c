from accounts.models import User


def test_nobody_signs_up_or_changes_their_own_email(pages, client):
    client.post(
        "/accounts/signup/", {"email": "new@demo.example", "password1": "a long enough password"}
    )
    assert not User.objects.filter(email="new@demo.example").exists()
    assert pages.client("tenant").get("/accounts/email/").status_code == 404
