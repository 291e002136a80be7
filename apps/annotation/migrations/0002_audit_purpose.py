from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="batch",
            name="purpose",
            field=models.CharField(
                choices=[("training", "Training"), ("test", "Test"), ("practice", "Practice"), ("audit", "Audit")],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="goldversion",
            name="purpose",
            field=models.CharField(
                choices=[("training", "Training"), ("test", "Test"), ("practice", "Practice"), ("audit", "Audit")],
                max_length=16,
            ),
        ),
    ]
