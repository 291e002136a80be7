from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0002_people"),
    ]

    operations = [
        migrations.AddField(
            model_name="corpus",
            name="protection",
            field=models.CharField(
                blank=True,
                choices=[("private", "Private"), ("unprotected", "Not private"), ("sealed", "Sealed")],
                help_text="For synthetic notes: what protects the patients that their generator learnt from.",
                max_length=16,
            ),
        ),
    ]
