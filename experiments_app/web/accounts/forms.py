"""The forms that ask for an address or a password."""

from typing import Any

from allauth.account import forms as allauth
from django import forms
from django.contrib.auth import password_validation


class AddressForm(forms.Form):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))


class PasswordForm(forms.Form):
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


class NewAccountForm(PasswordForm, AddressForm):
    pass


class SignInForm(allauth.LoginForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _label(self, login="Email", password="Password")


class ChangePasswordForm(allauth.ChangePasswordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _label(self, oldpassword="Current password", password1="New password", password2="Repeat the new password")
        self.fields["password1"].help_text = PasswordForm.base_fields["password"].help_text


def _label(form: forms.Form, **labels: str) -> None:
    """allauth's labels are in title case, and its placeholders repeat them."""
    for name, label in labels.items():
        form.fields[name].label = label
        form.fields[name].widget.attrs.pop("placeholder", None)
