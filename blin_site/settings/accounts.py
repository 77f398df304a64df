"""Signing in."""

AUTH_USER_MODEL = "experiments_app.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "blin_site.accounts.ClosedSignUp"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
KNOX_TOKEN_MODEL = "knox.AuthToken"  # knox's default, which a migration that points at its table needs spelt out
ACCOUNT_RATE_LIMITS = False  # allauth counts in each process's own cache; our limits count in the database
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
