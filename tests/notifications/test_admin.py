import re

from django.urls import reverse

from notifications.mail import outbox
from notifications.models import Connection, Mail, SigningKey, Subscription, WebhookCall
from notifications.sealing import unseal
from tests.notifications.steps import action, permit, run
from workflows.audit.models import Change


def screen(name, *args):
    return reverse(f"admin:signoff_notifications_{name}", args=args)


def shown_secret(response):
    return re.search(r"whsec_[\w+/=]+", response.text)[0]


def test_deliveries_are_read_only_masked_and_kept_to_their_company(office, rival, receiver, client):
    link = "https://signoff.example/t0ken"
    done = run(office, action("Webhook", Url=receiver.url))
    mail = outbox.send_to(
        office.alice, "Hello", link, secrets=[link], company_id=office.company.pk, instance_id=done.id
    )
    pages = [screen("mail_change", mail.pk), screen("mail_html", mail.pk)]
    call = screen("webhookcall_change", WebhookCall.objects.get().pk)

    client.force_login(permit(office.admin, "view_mail", "view_webhookcall"))
    assert "Kept, not sent" in client.get(screen("mail_changelist"), {"q": done.id}).text
    assert all("[secret-link]" in (text := client.get(page).text) and "t0ken" not in text for page in pages)
    assert "sandbox" in client.get(pages[1])["Content-Security-Policy"]
    assert done.id in client.get(call).text
    assert client.post(pages[0]).status_code == client.post(screen("mail_delete", mail.pk)).status_code == 403

    client.force_login(permit(rival.gloria, "view_mail", "view_webhookcall"))
    assert "Hello" not in client.get(screen("mail_changelist")).text
    assert [client.get(page).status_code for page in (*pages, call)] == [302, 404, 302]
    office.alice.delete()
    assert not Mail.objects.exists()


def test_a_connections_secret_is_write_only_and_stays_with_its_host(office, rival, client):
    client.force_login(permit(office.admin, "add_connection", "change_connection"))
    form = {"company": office.company.pk, "name": "ERP", "origin": "ERP.example", "login": "bearer"}
    for bad, field in [
        ({}, "secret"),
        ({"secret": "hunter2", "company": rival.company.pk}, "company"),
        ({"secret": "hunter2", "origin": "http://erp.example"}, "origin"),
        ({"secret": "hunter2", "login": "header", "header": "Host"}, "header"),
        ({"secret": "hunter2", "signing_secret": "short"}, "signing_secret"),
    ]:
        refusal = client.post(screen("connection_add"), form | bad)
        assert field in refusal.context["adminform"].form.errors
        assert "hunter2" not in refusal.text
    client.post(screen("connection_add"), form | {"secret": "hunter2"})
    page = screen("connection_change", Connection.objects.get().pk)

    assert client.post(page, form | {"name": "Books"}).status_code == 302
    assert "type this again" in client.post(page, form | {"origin": "https://other.example"}).text
    stored = Connection.objects.get()
    assert (stored.name, stored.origin, unseal(stored.sealed_secret)) == ("Books", "https://erp.example", "hunter2")
    readable = client.get(page).text + str(list(Change.objects.values()))
    assert "hunter2" not in readable
    assert stored.sealed_secret not in readable
    assert client.post(page, form | {"origin": "https://other.example", "secret": "new"}).status_code == 302


def test_a_subscription_belongs_to_whoever_last_aimed_it(office, client):
    form = {"company": office.company.pk, "url": "https://hooks.example/a", "events": ["completed"], "is_active": "on"}
    client.force_login(permit(office.admin, "add_subscription", "change_subscription"))
    secret = shown_secret(client.post(screen("subscription_add"), form))
    made = Subscription.objects.get()
    assert (made.user, unseal(made.sealed_key)) == (office.admin, secret)

    client.force_login(permit(office.alice, "change_subscription"))
    page = screen("subscription_change", made.pk)
    assert "whsec_" not in client.get(page).text
    client.post(page, form | {"is_active": ""})
    assert Subscription.objects.values_list("user", "is_active").get() == (office.admin.pk, False)
    client.post(page, form | {"url": "https://hooks.example/mine"})
    assert Subscription.objects.get().user == office.alice


def test_a_signing_key_is_shown_once_each_time_it_is_replaced(office, client):
    client.force_login(permit(office.admin, "add_signingkey", "change_signingkey"))
    first = shown_secret(client.post(screen("signingkey_add"), {"company": office.company.pk}))
    chosen = {"action": "renew", "_selected_action": SigningKey.objects.get().pk}
    second = shown_secret(client.post(screen("signingkey_changelist"), chosen))
    assert first != second == unseal(SigningKey.objects.get().sealed_key)
