from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('disclosures', '0002_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='incident',
            name='places',
            field=models.JSONField(help_text='Of the reported words in the original. Empty for a surrogate, and null if none were given.', null=True),
        ),
        migrations.AlterField(
            model_name='exposure',
            name='kind',
            field=models.CharField(choices=[('different', 'Different'), ('corrected', 'Corrected'), ('study', 'Study')], max_length=16),
        ),
    ]
