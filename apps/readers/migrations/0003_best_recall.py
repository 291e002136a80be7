from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('readers', '0002_judging'),
    ]

    operations = [
        migrations.AddField(
            model_name='reading',
            name='best_recall',
            field=models.FloatField(help_text='Of one kind, as handed in. Null if it was never stored.', null=True),
        ),
    ]
