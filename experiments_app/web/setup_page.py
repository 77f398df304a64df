"""The one-time page that creates the owner's account."""

from django import forms
from django.contrib import messages
from django.contrib.auth import login, password_validation
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from experiments_app.services import accounts
from experiments_app.services.changes import Refusal


class SetupForm(forms.Form):
    email = forms.EmailField(
        max_length=254,
        help_text="You sign in with it. No mail is sent.",
        widget=forms.EmailInput({"autocomplete": "email", "autofocus": True}),
    )
    password = forms.CharField(
        strip=False,
        help_text="At least 8 characters.",
        validators=[password_validation.validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    again = forms.CharField(
        label="Repeat the password", strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")


@login_not_required
@sensitive_post_parameters()
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.setup_is_open(token):
        messages.info(request, "That set-up link has been used, or is not the one that was printed.")
        return redirect("account_login")
    form = SetupForm(request.POST or None)
    if form.is_valid():
        try:
            user = accounts.create_owner(
                token=token, email=form.cleaned_data["email"], password=form.cleaned_data["password"]
            )
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            login(request, user)
            return redirect("studies")
    return render(request, "account/setup.html", {"form": form})
