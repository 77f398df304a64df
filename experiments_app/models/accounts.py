"""People who sign in, and the names of their API tokens."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)  # kept in lower case
    # False while the address is only what someone typed on following an invitation's link.
    email_proved = models.BooleanField(default=True)
    joined_at = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"


class TokenName(models.Model):
    token = models.OneToOneField("knox.AuthToken", models.CASCADE, related_name="label")
    name = models.CharField(max_length=80)
